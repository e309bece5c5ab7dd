package dev.soloist.redis;

import static dev.soloist.redis.Support.patient;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.servers.Certificates;
import dev.soloist.servers.RedisCluster;
import dev.soloist.servers.RedisSentinel;
import dev.soloist.servers.RedisServer;
import dev.soloist.spi.LockStore;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@Execution(ExecutionMode.CONCURRENT)
class SecuredGroupsTest {
  @AutoClose private static final Certificates CERTIFICATES = Certificates.create();
  private static final String TLS = "tls=true&ca=" + CERTIFICATES.caCertificate();

  @Test
  void aClusterWorksOverTlsWithTheDocumentedPrivileges() {
    List<String> names = Support.names(20);
    try (RedisCluster cluster = RedisCluster.launch(secured("+cluster|slots +asking"));
        LockStore store = Support.store(patient(cluster.url(), TLS))) {
      names.forEach(name -> Support.take(store, name));
      assertThat(store.renew(Support.renewals(names)).validFor()).containsOnlyKeys(names);
      Support.assertHintsFlow(store, "watched");
    }
  }

  @Test
  void sentinelsHaveTheirOwnCredentialsOverTls() {
    try (RedisSentinel group = RedisSentinel.launch(secured("+select +wait"))) {
      group.sentinels().forEach(s -> s.cli("ACL", "SETUSER", "asker", "on", ">other", "+sentinel"));
      String url = patient(group.url() + "/1", TLS, "replicas=1", "sentinel-user=asker");

      assertThatThrownBy(() -> Locker.open(url + "&sentinel-password=pw"))
          .isInstanceOf(LockStoreException.class)
          .hasMessageContainingAll("Redis Sentinel at", "check the user and password");
      try (LockStore store = Support.store(url + "&sentinel-password=other")) {
        Support.assertHintsFlow(store, "watched");
      }
    }
  }

  private static RedisServer.Builder secured(String morePrivileges) {
    return RedisServer.builder()
        .tls(CERTIFICATES)
        .password("root")
        .user("app", "pw", (Support.PRIVILEGES + " " + morePrivileges).split(" "));
  }
}
