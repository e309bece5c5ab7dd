package dev.soloist.testkit;

import static dev.soloist.testkit.Contender.MODES;
import static dev.soloist.testkit.Timing.BRIEF;
import static dev.soloist.testkit.Timing.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.LockMode;
import dev.soloist.spi.LockStore;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Fencing tokens. */
interface TokenTests {

  @Test
  default void tokensRiseInEveryModeAndAcrossModes(Fixture kit) {
    List<Long> tokens = new ArrayList<>(List.of(0L));
    for (int round = 0; round < 5; round++) {
      for (LockMode mode : MODES) {
        List<Contender> holders =
            Stream.generate(() -> kit.contender("lock").mode(mode).take())
                .limit(Math.min(mode.limit(), 3))
                .toList();
        holders.forEach(holder -> tokens.add(holder.token()));
        holders.forEach(Contender::release);
      }
    }
    assertThat(tokens).isSorted().doesNotHaveDuplicates();
  }

  @Test
  default void tokenRisesAfterTheNewestHolderLeftAnOlderOneBehind(Fixture kit) {
    kit.contender("lock").shared().take();
    Contender newest = kit.contender("lock").shared().take();
    newest.release();
    assertThat(kit.contender("lock").shared().take().token()).isGreaterThan(newest.token());
  }

  @Test
  default void tokenRisesAfterASweepAResetAndANewClient(Fixture kit) {
    LockStore store = kit.openStore();
    Contender first = new Contender(store, "job").firing(kit.tick(1)).take();
    first.succeed();
    store.reset("job");
    store.sweep();
    store.close();

    assertThat(kit.contender("job").take().token()).isGreaterThan(first.token());
  }

  @Test
  default void tokenRisesAfterAnExpiryEvenForTheSameHolderId(Fixture kit) throws Exception {
    kit.assumeExpiry();
    Contender holder = kit.contender("lock").lease(BRIEF).take();
    long expired = holder.token();
    eventually("the holder expires", () -> kit.holders("lock").isEmpty());

    assertThat(holder.take().token()).isGreaterThan(expired);
  }
}
