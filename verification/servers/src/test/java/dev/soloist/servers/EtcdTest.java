package dev.soloist.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class EtcdTest {
  private static final String PUT = "{\"key\":\"a2V5\",\"value\":\"dmFsdWU=\"}";
  private static final String GET = "{\"key\":\"a2V5\"}";

  @Test
  void keepsDataAcrossAKillAndGrantsOneSecondLeases() {
    try (EtcdServer etcd = EtcdServer.builder().electionTimeout(Duration.ofMillis(600)).launch()) {
      assertThat(etcd.url()).isEqualTo("etcd://" + etcd.address());
      assertThat(etcd.post("/v3/lease/grant", "{\"TTL\":1}")).containsPattern("\"TTL\": ?\"1\"");
      etcd.post("/v3/kv/put", PUT);
      etcd.kill();
      etcd.start();
      assertThat(etcd.post("/v3/kv/range", GET)).contains("dmFsdWU=");
    }
  }

  @Test
  void checksPasswordsOverTls() {
    try (Certificates tls = Certificates.create();
        EtcdServer etcd = EtcdServer.builder().user("app", "p@ss").tls(tls).launch()) {
      assertThat(etcd.url()).isEqualTo("etcds://app:p%40ss@" + etcd.address());
      etcd.restart();
      assertThatThrownBy(() -> etcd.post("/v3/kv/put", PUT))
          .hasMessageContaining("user name is empty");
      assertThat(etcd.post("/v3/auth/authenticate", "{\"name\":\"app\",\"password\":\"p@ss\"}"))
          .contains("token");
    }
  }

  @Test
  void clusterOutlivesItsLeader() {
    try (EtcdCluster cluster = EtcdCluster.launch()) {
      assertThat(cluster.url()).matches("etcd://[\\d.:]+,[\\d.:]+,[\\d.:]+");
      EtcdServer first = cluster.leader();
      first.kill();
      EtcdServer second = cluster.leader();
      assertThat(second).isNotSameAs(first);
      second.post("/v3/kv/put", PUT);
      first.start();
      assertThat(first.post("/v3/kv/range", GET)).contains("dmFsdWU=");
    }
  }
}
