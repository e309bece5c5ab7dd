package dev.soloist.redis;

import static dev.soloist.redis.Support.eventually;
import static dev.soloist.redis.Support.patient;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.servers.RedisServer;
import dev.soloist.spi.LockStore;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** One sentinel has missed a failover, and goes on naming the old primary. */
@Execution(ExecutionMode.CONCURRENT)
class StaleSentinelTest {
  @AutoClose private final RedisServer deposed = RedisServer.launch();
  @AutoClose private final RedisServer successor = RedisServer.launch();
  @AutoClose private final RedisServer stale = deposed.launchSentinel("m");
  @AutoClose private final RedisServer second = deposed.launchSentinel("m");
  @AutoClose private final RedisServer third = deposed.launchSentinel("m");

  @Test
  void theFirstCallAfterTheOldPrimaryDiedAsksTheNextSentinel() {
    try (LockStore store = store(stale, second)) {
      store.ping();
      failOver();
      deposed.kill();

      assertUsesTheSuccessor(store);
    }
  }

  @Test
  void theFirstCallAfterTheOldPrimaryWasDemotedAsksTheNextSentinel() {
    try (LockStore store = store(stale, second, third)) {
      store.ping();
      failOver();
      deposed.cli("REPLICAOF", successor.host(), Integer.toString(successor.port()));

      assertUsesTheSuccessor(store);
    }
  }

  @Test
  void anOldPrimaryThatStillGrantsIsLeftForTheOneThatMostSentinelsName() {
    try (LockStore running = store(stale, second, third);
        LockStore starting = store(stale, second, third)) {
      running.ping();
      failOver();

      assertUsesTheSuccessor(starting);
      eventually().until(() -> !running.inspect("lock").holders().isEmpty());
    }
  }

  @Test
  void aStaleSentinelThatIsFirstInLineAfterAnotherDiedIsOutvoted() {
    failOver();
    try (RedisServer fourth = successor.launchSentinel("m");
        LockStore store = store(fourth, stale, second, third)) {
      assertUsesTheSuccessor(store);
      fourth.kill();

      // For longer than a sentinel's answer is trusted.
      eventually()
          .during(Duration.ofSeconds(2))
          .failFast(() -> store.inspect("lock").holders().isEmpty())
          .until(() -> true);
    }
  }

  @Test
  void betweenTwoSentinelsTheOneThatKnowsOfTheNewerFailoverIsRight() throws IOException {
    failOver();
    second.stop();
    Files.writeString(second.folder().resolve("redis.conf"), "sentinel config-epoch m 1\n", APPEND);
    second.start();
    try (LockStore store = store(stale, second)) {
      assertUsesTheSuccessor(store);

      successor.kill();
      assertThatThrownBy(() -> Support.take(store, "lock"))
          .hasMessageContaining(successor.address());
      assertThat(deposed.cli("DBSIZE")).isEqualTo("0");
    }
  }

  private void failOver() {
    for (RedisServer sentinel : new RedisServer[] {second, third}) {
      sentinel.cli("SENTINEL", "REMOVE", "m");
      sentinel.cli("SENTINEL", "MONITOR", "m", successor.host(), "" + successor.port(), "2");
    }
  }

  private void assertUsesTheSuccessor(LockStore store) {
    Support.take(store, "lock");
    assertThat(successor.cli("EXISTS", "soloist:default:lock:lock")).isEqualTo("1");
  }

  private static LockStore store(RedisServer... sentinels) {
    // The successor is no replica, so its taking over would count as data loss.
    String hosts = Stream.of(sentinels).map(RedisServer::address).collect(joining(","));
    return Support.store(patient("redis-sentinel://" + hosts + "/m", "max-hold-back=0"));
  }
}
