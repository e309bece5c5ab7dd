package dev.soloist;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.soloist.spi.LockStore;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;

/** Two lockers on one memory store and one manual clock; the first has a link that can fail. */
abstract class TwoReplicas {
  static final Instant MIDNIGHT = Instant.parse("2030-01-01T00:00:00Z");
  static final LockOptions PLAIN = LockOptions.defaults();

  final ManualClock clock = new ManualClock(MIDNIGHT);
  final MemoryLockStore store = new MemoryLockStore(clock);
  final ScriptedStore link = new ScriptedStore(store);
  final List<LockEvent> events = new CopyOnWriteArrayList<>();
  final Locker here = builder(link.store()).nodeName("here").listener(events::add).build();
  final Locker there = builder(store).nodeName("there").build();

  final LockerBuilder builder(LockStore on) {
    return Locker.builder(on).clock(clock).drainTimeout(Duration.ZERO);
  }

  static Duration seconds(long seconds) {
    return Duration.ofSeconds(seconds);
  }

  final boolean isFree(String name) {
    return store.inspect(name).holders().isEmpty();
  }

  final void awaitEvents(LockEvent.Type... types) {
    await()
        .untilAsserted(() -> assertThat(events).extracting(LockEvent::type).containsExactly(types));
  }

  @AfterEach
  final void closeLockers() {
    link.heal();
    here.close();
    there.close();
  }
}
