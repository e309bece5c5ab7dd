package dev.soloist.redis;

import static dev.soloist.redis.Support.eventually;
import static dev.soloist.redis.Support.info;
import static dev.soloist.redis.Support.patient;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.servers.RedisCluster;
import dev.soloist.servers.RedisServer;
import dev.soloist.spi.LockStore;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.ConnectionPoolConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisCluster;
import redis.clients.jedis.JedisPool;

/** Acquiring threads keep their connections, since they wait for a replica that does not exist. */
@Execution(ExecutionMode.CONCURRENT)
@SuppressWarnings("deprecation") // The clients that applications have.
class CrowdTest {
  private static final int CROWD = 12;

  @ParameterizedTest
  @ValueSource(ints = {4, 8})
  void ownConnections(int connections) {
    try (RedisServer server = RedisServer.launch();
        LockStore store =
            Support.store(server.url() + "?timeout=10m&replicas=1&connections=" + connections)) {
      assertReleasesAndRenewalsGetPast(store, server, server.url());
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3, 4, 8})
  void theApplicationsPool(int size) {
    try (RedisServer server = RedisServer.launch();
        JedisPool pool = new JedisPool(address(server), Support.PATIENT_CLIENT)) {
      pool.setMaxTotal(size);
      try (LockStore store = waitingForAReplica(RedisLockStore.builder(pool))) {
        assertReleasesAndRenewalsGetPast(store, server, server.url());
      }
    }
  }

  @Test
  void theApplicationsClusterClient() {
    ConnectionPoolConfig small = new ConnectionPoolConfig();
    small.setMaxTotal(4);
    try (RedisServer node = RedisCluster.launchOneNode()) {
      node.cli("CONFIG", "SET", "cluster-announce-ip", node.host());
      eventually().until(() -> node.cli("CLUSTER", "SLOTS").contains(node.host()));
      try (JedisCluster client =
              new JedisCluster(Set.of(address(node)), Support.PATIENT_CLIENT, 1, small);
          LockStore store = waitingForAReplica(RedisLockStore.builder(client))) {
        assertReleasesAndRenewalsGetPast(store, node, "redis-cluster://" + node.address());
      }
    }
  }

  private static void assertReleasesAndRenewalsGetPast(
      LockStore store, RedisServer server, String url) {
    try (LockStore other = Support.store(patient(url))) {
      Support.take(other, "released");
      Support.take(other, "renewed");
    }
    store.ping();
    store.watch("watched", () -> {});
    List<Thread> crowd =
        Support.names(CROWD).stream().map(name -> start(() -> Support.take(store, name))).toList();
    eventually().until(() -> queued(crowd) + info(server, "blocked_clients") == CROWD);

    FutureTask<Boolean> release = new FutureTask<>(() -> Support.free(store, "released"));
    start(release);
    assertThat(release).succeedsWithin(Duration.ofSeconds(30)).isEqualTo(true);

    String before = server.cli("GET", "soloist:default:lock:renewed");
    start(() -> store.renew(Support.renewals(List.of("renewed"))));
    eventually().until(() -> !server.cli("GET", "soloist:default:lock:renewed").equals(before));
    assertThat(crowd).allMatch(Thread::isAlive);
    server.kill();
  }

  private static long queued(List<Thread> threads) {
    Set<Thread.State> parked = Set.of(Thread.State.WAITING, Thread.State.TIMED_WAITING);
    return threads.stream().filter(thread -> parked.contains(thread.getState())).count();
  }

  /** Starts a call that fails when the test ends the server. */
  private static Thread start(Runnable call) {
    Thread thread = new Thread(new FutureTask<Void>(call, null));
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  private static LockStore waitingForAReplica(RedisLockStore.Builder builder) {
    return builder.replicas(1).timeout(Support.LONG).build();
  }

  private static HostAndPort address(RedisServer server) {
    return new HostAndPort(server.host(), server.port());
  }
}
