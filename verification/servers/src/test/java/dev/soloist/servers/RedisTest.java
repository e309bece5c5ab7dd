package dev.soloist.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;

class RedisTest {
  @Test
  void restartsEmptyOnTheSamePort() {
    try (RedisServer redis = RedisServer.launch()) {
      assertThat(redis.url()).isEqualTo("redis://127.0.0.1:" + redis.port());
      redis.cli("SET", "key", "value");
      redis.stop();
      assertThatThrownBy(() -> redis.cli("PING")).hasMessageContaining("refused");
      redis.start();
      assertThat(redis.cli("EXISTS", "key")).isEqualTo("0");
    }
  }

  @Test
  void persistentDataSurvivesAKill() {
    try (RedisServer redis = RedisServer.builder().persistent().launch()) {
      redis.cli("SET", "key", "value");
      redis.kill();
      redis.start();
      assertThat(redis.cli("GET", "key")).isEqualTo("value");
    }
  }

  @Test
  void checksPasswordsOverTls() {
    try (Certificates tls = Certificates.create();
        RedisServer redis =
            RedisServer.builder().password("a \"b\"").user("app", "p@ss word").tls(tls).launch()) {
      assertThat(redis.url()).isEqualTo("rediss://app:p%40ss%20word@" + redis.address());
      assertThat(redis.cli("AUTH", "app", "p@ss word")).isEqualTo("OK");
      assertThatThrownBy(() -> redis.cli("AUTH", "wrong")).hasMessageContaining("WRONGPASS");
    }
  }

  @Test
  void clusterSpreadsKeysOverThreePrimaries() {
    try (RedisCluster cluster = RedisCluster.launch(RedisServer.builder().password("pw"))) {
      assertThat(cluster.url()).matches("redis-cluster://:pw@[\\d.:]+,[\\d.:]+,[\\d.:]+");
      List.of("a", "b", "c").forEach(key -> cluster.cli("SET", key, "value"));
      assertThat(cluster.members()).map(node -> node.cli("DBSIZE")).containsExactly("1", "1", "1");
    }
  }

  @Test
  void aReplicaTakesOverItsShardOfACluster() {
    try (RedisCluster cluster = RedisCluster.launchWithReplicas()) {
      RedisServer old = cluster.primaryOf("a");
      old.kill();
      RedisServer promoted = cluster.replace(old);
      assertThat(promoted.cli("SET", "a", "value")).isEqualTo("OK");
      cluster.start();
      assertThat(cluster.primaryOf("a")).isSameAs(promoted);
      assertThatThrownBy(() -> old.cli("SET", "a", "stale")).hasMessageContaining("MOVED");
    }
  }

  @Test
  void sentinelsPromoteTheReplica() {
    try (RedisSentinel group = RedisSentinel.launch(RedisServer.builder().password("pw"))) {
      assertThat(group.url())
          .startsWith("redis-sentinel://:pw@" + group.address() + ",")
          .endsWith("/soloist");
      RedisServer old = group.primary();
      RedisServer promoted = group.failover();
      assertThat(group.primary()).isSameAs(promoted).isNotSameAs(old);
      assertThat(promoted.cli("SET", "key", "value")).isEqualTo("OK");
      assertThatThrownBy(() -> old.cli("SET", "key", "stale")).hasMessageContaining("READONLY");
    }
  }
}
