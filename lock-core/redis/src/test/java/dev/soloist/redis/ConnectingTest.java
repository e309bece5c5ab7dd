package dev.soloist.redis;

import static dev.soloist.redis.Support.patient;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Finding;
import dev.soloist.Firing;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.servers.Certificates;
import dev.soloist.servers.RedisServer;
import dev.soloist.spi.LockStore;
import java.time.Instant;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import redis.clients.jedis.Connection;

@Tag("every-jedis")
@Execution(ExecutionMode.CONCURRENT)
class ConnectingTest {
  @Test
  void theBuildRunsOnTheJedisThatItMeansTo() {
    assertThat(Connection.class.getProtectionDomain().getCodeSource().getLocation().getPath())
        .endsWith("jedis-" + System.getProperty("expected.jedis") + ".jar");
  }

  @Test
  void thePasswordAndTheDatabaseComeFromTheUrl() {
    try (RedisServer server = RedisServer.builder().password("p@ss:/ w?rd&%").launch();
        LockStore store = Support.store(patient(server.url() + "/3"))) {
      Support.take(store, "lock");

      assertThat(server.cli("-n", "3", "EXISTS", "soloist:default:lock:lock")).isEqualTo("1");
      assertThat(server.cli("DBSIZE")).isEqualTo("0");
      assertThat(store).hasToString("redis://" + server.address() + "/3");
    }
  }

  @Test
  void theDocumentedPrivilegesAreEnough() {
    try (RedisServer server =
            RedisServer.builder()
                .password("root")
                .user("app", "pw", Support.PRIVILEGES.split(" "))
                .launch();
        LockStore store = Support.store(patient(server.url()));
        Locker locker = Locker.builder(store).build()) {
      assertThat(locker.jobs().run("job", Firing.at(Instant.now()), lease -> {}).ran()).isTrue();
      Support.assertHintsFlow(store, "lock");
      assertThat(locker.admin().jobs()).hasSize(1);
      assertThat(Support.finding(locker, "privileges").severity()).isEqualTo(Finding.Severity.OK);
    }
  }

  @Test
  void tlsTrustsOnlyTheNamedAuthority() {
    try (Certificates certificates = Certificates.create();
        RedisServer server = RedisServer.builder().tls(certificates).password("pw").launch();
        LockStore store =
            Support.store(patient(server.url(), "ca=" + certificates.caCertificate()))) {
      Support.assertHintsFlow(store, "lock");

      assertThatThrownBy(() -> Locker.open(patient(server.url())))
          .isInstanceOf(LockStoreException.class)
          .hasMessageContaining("TLS handshake failed");
      assertThatThrownBy(() -> Locker.open(server.url().replace("rediss:", "redis:")))
          .isInstanceOf(LockStoreException.class)
          .hasMessageContaining("whether it expects TLS");
    }
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "needs a second loopback address")
  void tlsChecksTheHostName() {
    try (Certificates certificates = Certificates.create();
        RedisServer server =
            RedisServer.builder()
                .tls(certificates)
                .config("bind", "127.0.0.1", "127.0.0.2")
                .launch()) {
      String url =
          patient("rediss://127.0.0.2:" + server.port(), "ca=" + certificates.caCertificate());

      assertThatThrownBy(() -> Locker.open(url))
          .isInstanceOf(LockStoreException.class)
          .hasMessageContainingAll("subject alternative name", "check the host name");
    }
  }
}
