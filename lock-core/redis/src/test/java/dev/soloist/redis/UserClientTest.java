package dev.soloist.redis;

import static dev.soloist.redis.Support.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Finding;
import dev.soloist.Firing;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.servers.RedisCluster;
import dev.soloist.servers.RedisSentinel;
import dev.soloist.servers.RedisServer;
import dev.soloist.servers.Server;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import redis.clients.jedis.Connection;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.JedisCluster;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.JedisSentinelPool;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.providers.ConnectionProvider;
import redis.clients.jedis.providers.PooledConnectionProvider;
import redis.clients.jedis.providers.SentineledConnectionProvider;

@Tag("every-jedis")
@Execution(ExecutionMode.CONCURRENT)
@SuppressWarnings("deprecation") // Only the deprecated clients exist in every version of Jedis.
class UserClientTest {
  private static final int CLIENT_TIMEOUT = 45_000;

  @AutoClose private static final RedisServer SERVER = RedisServer.launch();

  @ParameterizedTest
  @EnumSource(RedisProtocol.class)
  void aPooledClientIsUsedAndLeftAsItWas(RedisProtocol protocol) {
    PooledConnectionProvider pooled =
        new PooledConnectionProvider(address(SERVER), config(protocol));
    try (UnifiedJedis client = new Client(pooled, protocol)) {
      exercise(RedisLockStore.builder(client));

      eventually().until(() -> pooled.getPool().getNumActive() == 0);
      try (Connection connection = pooled.getConnection()) {
        assertThat(connection.getSoTimeout()).isEqualTo(CLIENT_TIMEOUT);
      }
      assertThat(client.ping()).isEqualTo("PONG");
    }
  }

  @Test
  void aJedisPoolIsUsedAndLeftOpen() {
    try (JedisPool pool = new JedisPool(address(SERVER), config(RedisProtocol.RESP2))) {
      exercise(RedisLockStore.builder(pool));

      eventually().until(() -> pool.getNumActive() == 0);
      try (Jedis jedis = pool.getResource()) {
        assertThat(jedis.ping()).isEqualTo("PONG");
      }
    }
  }

  @Test
  void aClusterClientIsUsedAndLeftOpen() {
    try (RedisCluster cluster = RedisCluster.launch();
        JedisCluster client =
            new JedisCluster(Set.of(address(cluster)), config(RedisProtocol.RESP3))) {
      exercise(RedisLockStore.builder(client));

      assertThat(client.set("key", "value")).isEqualTo("OK");
    }
  }

  @Test
  void sentinelClientsAreUsedAndLeftOpen() {
    JedisClientConfig config = config(RedisProtocol.RESP2);
    String master = RedisSentinel.MASTER_NAME;
    try (RedisSentinel group = RedisSentinel.launch();
        JedisSentinelPool pool =
            new JedisSentinelPool(master, Set.of(address(group)), config, config);
        UnifiedJedis client =
            new Client(
                new SentineledConnectionProvider(master, config, Set.of(address(group)), config),
                RedisProtocol.RESP2)) {
      exercise(RedisLockStore.builder(pool));
      exercise(RedisLockStore.builder(client));

      assertThat(pool.isClosed()).isFalse();
      assertThat(client.ping()).isEqualTo("PONG");
    }
  }

  @Test
  void anExhaustedPoolIsAnErrorAndNoEndlessWait() {
    try (JedisPool pool = new JedisPool(address(SERVER), config(RedisProtocol.RESP2));
        RedisLockStore store =
            RedisLockStore.builder(pool).timeout(Duration.ofMillis(100)).build()) {
      pool.setMaxTotal(1);
      Jedis busy = pool.getResource();

      assertThatThrownBy(store::ping)
          .isInstanceOf(LockStoreException.class)
          .hasMessageContaining("pool had no free connection");
      busy.close();
    }
  }

  @Test
  void aClientOnOneConnectionIsRefused() {
    try (UnifiedJedis client = new UnifiedJedis(new Connection(address(SERVER))) {}) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> RedisLockStore.builder(client).build())
          .withMessageContaining("must have a pool");
    }
  }

  private static void exercise(RedisLockStore.Builder builder) {
    RedisLockStore store =
        builder.namespace(UUID.randomUUID().toString()).timeout(Duration.ofSeconds(30)).build();
    try (Locker locker = Locker.builder(store).build()) {
      List<String> names = Support.names(20);
      names.forEach(name -> Support.take(store, name));
      assertThat(store.renew(Support.renewals(names)).validFor()).containsOnlyKeys(names);
      assertThat(locker.admin().locks()).hasSize(20);
      assertThat(locker.tryAcquire(names.get(0))).isEmpty();

      Firing firing = Firing.at(Instant.now());
      assertThat(locker.jobs().run("job", firing, lease -> {}).ran()).isTrue();
      assertThat(locker.jobs().run("job", firing, lease -> {}).ran()).isFalse();

      Support.assertRecordsWork(store, names);
      Support.assertHintsFlow(store, "watched");
      for (String check : List.of("privileges", "pub/sub", "eviction policy")) {
        assertThat(Support.finding(locker, check).severity()).isEqualTo(Finding.Severity.OK);
      }
    }
  }

  private static HostAndPort address(Server server) {
    return new HostAndPort(server.host(), server.port());
  }

  private static JedisClientConfig config(RedisProtocol protocol) {
    return DefaultJedisClientConfig.builder()
        .protocol(protocol)
        .timeoutMillis(CLIENT_TIMEOUT)
        .build();
  }

  /** Stands for JedisPooled of Jedis 6 and RedisClient of Jedis 8, which share no constructor. */
  private static final class Client extends UnifiedJedis {
    Client(ConnectionProvider provider, RedisProtocol protocol) {
      super(provider, protocol);
    }
  }
}
