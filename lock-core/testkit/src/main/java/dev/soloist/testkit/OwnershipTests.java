package dev.soloist.testkit;

import static dev.soloist.testkit.Contender.MODES;
import static dev.soloist.testkit.Timing.BRIEF;
import static dev.soloist.testkit.Timing.LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.soloist.Holder;
import dev.soloist.Lease;
import dev.soloist.LockMode;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import dev.soloist.Owner;
import dev.soloist.spi.AcquireResult.Busy;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A grant belongs to one holder id, and every step can be repeated. */
interface OwnershipTests {

  @Test
  default void releaseByAStrangerChangesNothing(Fixture kit) {
    for (LockMode mode : MODES) {
      String name = "lock-" + mode;
      Contender holder = kit.contender(name).mode(mode).take();
      assertThat(kit.contender(name).release()).isFalse();
      assertThat(kit.contender(name).release()).isFalse();
      assertThat(kit.contender(name).releaseKeeping(LONG)).isFalse();

      kit.contender(name).expect(Busy.class);
      assertThat(holder.release()).isTrue();
      kit.contender(name).take();
    }
    assertThat(kit.contender("unused").releaseKeeping(LONG)).isFalse();
    kit.contender("unused").take();
  }

  @Test
  default void repeatedReleaseLeavesTheSuccessorAlone(Fixture kit) {
    for (int turn = 0; turn < 2; turn++) {
      Contender first = new Contender(kit.store(), "lock").take();
      assertThat(first.release()).isTrue();
      Contender successor = new Contender(kit.store(turn), "lock").take();

      assertThat(first.release()).isFalse();
      assertThat(first.renew()).isFalse();
      kit.contender("lock").expect(Busy.class);
      assertThat(successor.release()).isTrue();
    }
  }

  @Test
  default void lateReleaseByAnExpiredHolderLeavesTheSuccessorAlone(Fixture kit) throws Exception {
    kit.assumeExpiry();
    Contender expired = kit.contender("lock").lease(BRIEF).take();
    Contender successor = kit.contender("lock").takeWhenFree();

    assertThat(expired.release()).isFalse();
    assertThat(kit.holders("lock")).extracting(Holder::id).containsExactly(successor.id);
    kit.contender("lock").expect(Busy.class);
  }

  @Test
  default void repeatedAcquireIsTheSameGrantAndOneReleaseEndsIt(Fixture kit) {
    for (LockMode mode : MODES) {
      Contender holder = kit.contender("lock").mode(mode).take();
      long token = holder.token();
      assertThat(holder.take().take().token()).isEqualTo(token);
      assertThat(kit.holders("lock")).hasSize(1);

      assertThat(holder.release()).isTrue();
      kit.contender("lock").take().release();
    }
  }

  @Test
  default void repeatedAcquireIsGrantedThoughAWriterWaits(Fixture kit) {
    Contender reader = kit.contender("lock").shared().take();
    long token = reader.token();
    kit.contender("lock").waiting().expect(Busy.class);
    assertThat(reader.take().token()).isEqualTo(token);
  }

  @Test
  default void anyThreadMayCloseALease(Fixture kit) throws Exception {
    Locker locker = kit.locker();
    Lease lease = new Background<>(() -> locker.acquire("lock")).result();
    lease.close();
    Contender successor = kit.contender("lock").take();
    lease.close();
    assertThat(successor.renew()).isTrue();
  }

  @Test
  default void closingALockerFreesItsLocksAndNoOthers(Fixture kit) {
    Contender bystander = kit.contender("lock").shared().take();
    Locker locker = kit.locker();
    Lease lease = locker.acquire("lock", LockOptions.defaults().shared());
    locker.close();
    locker.close();

    assertThat(lease.isHeld()).isFalse();
    assertThat(kit.holders("lock")).extracting(Holder::id).containsExactly(bystander.id);
    assertThat(bystander.renew()).isTrue();
    kit.contender("lock").expect(Busy.class);
  }

  @Test
  default void holderRecordSaysWhoHoldsAndSinceWhen(Fixture kit) {
    long pid = ProcessHandle.current().pid();
    List<Owner> owners =
        List.of(
            new Owner(
                "host-1.example",
                pid,
                "web 1: \"a=b\" | 'c', \\n %41 ü锁🔒",
                "4bf92f3577b34da6a3ce929d0e0e4736"),
            new Owner("host-2", pid, null, null));
    for (Owner owner : owners) {
      String name = "lock-" + owner.host();
      Instant before = kit.store().ping().orElseGet(Instant::now);
      Contender holder = kit.contender(name).permits(1).owner(owner).take();
      Instant after = kit.store().ping().orElseGet(Instant::now);

      for (int turn = 0; turn < 2; turn++) {
        assertThat(kit.store(turn).inspect(name).holders())
            .singleElement()
            .satisfies(
                record -> {
                  assertThat(record)
                      .extracting(
                          Holder::id, Holder::mode, Holder::token, Holder::owner, Holder::released)
                      .containsExactly(
                          holder.id, LockMode.permits(1), holder.token(), owner, false);
                  assertThat(record.acquiredAt())
                      .isBetween(before.minusSeconds(1), after.plusSeconds(1));
                  if (kit.store().expiresHolders()) {
                    assertThat(record.expiresAt()).isAfter(before.plus(LONG).minusSeconds(1));
                  }
                });
      }
      Holder named = kit.contender(name).expect(Busy.class).holder();
      if (named != null) {
        assertThat(named.owner()).isEqualTo(owner);
      }
    }
  }

  @Test
  default void lockerRecordsItsProcessAndNode(Fixture kit) {
    Lease lease = kit.locker(builder -> builder.nodeName("web-1")).acquire("lock");
    assertThat(kit.locker().admin().inspect("lock").holders())
        .extracting(Holder::token, holder -> holder.owner().pid(), holder -> holder.owner().node())
        .containsExactly(tuple(lease.token(), ProcessHandle.current().pid(), "web-1"));
  }
}
