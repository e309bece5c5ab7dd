package dev.soloist.testkit;

import static dev.soloist.testkit.Contender.MODES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Lease;
import dev.soloist.LockBusyException;
import dev.soloist.LockMode;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import dev.soloist.spi.AcquireResult.Busy;
import dev.soloist.spi.AcquireResult.PermitsDiffer;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Exclusive, shared and permit modes. */
interface ModeTests {

  @Test
  default void exclusiveHolderKeepsOutEveryModeUntilItReleases(Fixture kit) {
    Contender holder = kit.contender("lock").take();
    for (LockMode mode : MODES) {
      new Contender(kit.store(0), "lock").mode(mode).expect(Busy.class);
      new Contender(kit.store(1), "lock").mode(mode).expect(Busy.class);
    }
    kit.contender("other").take();

    assertThat(holder.release()).isTrue();
    kit.contender("lock").take();
  }

  @Test
  default void readersShareTheNameAndKeepOutOtherModesUntilTheLastLeaves(Fixture kit) {
    List<Contender> readers =
        Stream.generate(() -> kit.contender("lock").shared().take()).limit(5).toList();
    for (Contender reader : readers) {
      kit.contender("lock").expect(Busy.class);
      kit.contender("lock").permits(9).expect(Busy.class);
      assertThat(reader.release()).isTrue();
    }
    kit.contender("lock").take();
  }

  @Test
  default void permitsAdmitExactlyTheirNumber(Fixture kit) {
    kit.contender("pool").permits(3).take();
    kit.contender("pool").expect(Busy.class);
    kit.contender("pool").shared().expect(Busy.class);
    Contender second = kit.contender("pool").permits(3).take();
    kit.contender("pool").permits(3).take();
    kit.contender("pool").permits(3).expect(Busy.class);

    second.release();
    kit.contender("pool").permits(3).take();
    kit.contender("pool").permits(3).expect(Busy.class);
  }

  @Test
  default void anotherNumberOfPermitsIsRefusedWhileTheNameHasHolders(Fixture kit) {
    Contender holder = kit.contender("pool").permits(3).take();
    assertThat(kit.contender("pool").permits(2).ask()).isEqualTo(new PermitsDiffer(3));
    assertThat(kit.contender("pool").permits(4).ask()).isEqualTo(new PermitsDiffer(3));
    Locker locker = kit.locker();
    assertThatThrownBy(() -> locker.tryAcquire("pool", LockOptions.defaults().withPermits(2)))
        .isNotInstanceOf(LockBusyException.class)
        .hasMessageContaining("permits");

    holder.release();
    kit.contender("pool").permits(2).take();
  }

  @Test
  default void lockersExcludeEachOtherAndThemselves(Fixture kit) {
    Locker one = kit.locker();
    Locker other = kit.locker();
    try (Lease lease = one.acquire("lock")) {
      assertThat(lease.isHeld()).isTrue();
      assertThat(one.tryAcquire("lock")).isEmpty();
      assertThat(other.tryAcquire("lock")).isEmpty();
    }
    assertThat(other.withLock("lock", Lease::name)).isEqualTo("lock");
    assertThat(kit.holders("lock")).isEmpty();
  }

  @Test
  default void reentrantLeaseFreesTheNameWithItsLastClose(Fixture kit) {
    Locker locker = kit.locker();
    LockOptions reentrant = LockOptions.defaults().reentrant();
    Lease outer = locker.acquire("lock", reentrant);
    locker.acquire("lock", reentrant).close();
    kit.contender("lock").expect(Busy.class);

    outer.close();
    kit.contender("lock").take();
  }
}
