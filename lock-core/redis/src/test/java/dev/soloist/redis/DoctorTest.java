package dev.soloist.redis;

import static dev.soloist.Finding.Severity.ERROR;
import static dev.soloist.Finding.Severity.OK;
import static dev.soloist.Finding.Severity.WARNING;
import static dev.soloist.redis.Support.patient;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Finding;
import dev.soloist.Firing;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.servers.RedisServer;
import dev.soloist.servers.TcpProxy;
import java.io.ByteArrayOutputStream;
import java.nio.charset.Charset;
import java.time.Instant;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.logging.StreamHandler;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DoctorTest {
  @Test
  void aSoundServerHasNothingToFix() {
    try (RedisServer server = RedisServer.builder().persistent().launch();
        Locker locker = Locker.open(patient(server.url()))) {
      assertThat(locker.admin().diagnose())
          .filteredOn(finding -> finding.severity() == OK)
          .extracting(Finding::check)
          .contains(
              "version", "privileges", "pub/sub", "eviction policy", "persistence", "replication");
      assertThat(locker.admin().locks()).isEmpty();
    }
  }

  @Test
  void aPolicyThatCanDropLocksIsLoggedOnceAndDiagnosed() {
    ByteArrayOutputStream log = new ByteArrayOutputStream();
    StreamHandler handler = new StreamHandler(log, new SimpleFormatter());
    Logger logger = Logger.getLogger(RedisLockStore.class.getName());
    logger.addHandler(handler);
    try (RedisServer server =
            RedisServer.builder()
                .config("maxmemory", "64mb")
                .config("maxmemory-policy", "volatile-lru")
                .launch();
        Locker locker = Locker.open(patient(server.url()))) {
      assertFinding(locker, "eviction policy", WARNING, "volatile-lru");
      assertFinding(locker, "persistence", WARNING, "appendonly yes");
      handler.flush();
      assertThat(log.toString(Charset.defaultCharset())).containsOnlyOnce("can drop held locks");

      server.cli("CONFIG", "SET", "maxmemory", "0");
      assertFinding(locker, "eviction policy", OK, "evicts nothing");
    } finally {
      logger.removeHandler(handler);
    }
  }

  @Test
  void theDefaultsWorkOnAHostThatForbidsAdministrativeCommands() {
    RedisServer.Builder managed = RedisServer.builder();
    for (String command : new String[] {"WAIT", "CONFIG", "INFO", "CLIENT", "SCRIPT", "KEYS"}) {
      managed.config("rename-command", command, "");
    }
    try (RedisServer server = managed.launch();
        Locker locker = Locker.open(patient(server.url()));
        Locker waiting = Locker.open(patient(server.url(), "replicas=1"))) {
      assertThat(locker.jobs().run("job", Firing.at(Instant.now()), lease -> {}).ran()).isTrue();
      assertThat(locker.admin().jobs()).hasSize(1);
      assertFinding(locker, "eviction policy", WARNING, "hides");
      assertFinding(locker, "version", WARNING, "hides");

      assertThatThrownBy(() -> waiting.tryAcquire("lock"))
          .isInstanceOf(LockStoreException.class)
          .hasMessageContainingAll("refused WAIT", "set replicas to 0");
    }
  }

  @Test
  void missingPrivilegesAreDiagnosed() {
    try (RedisServer server =
            RedisServer.builder()
                .user("app", "pw", "~*", "resetchannels", "+@all", "-scan")
                .launch();
        Locker locker = Locker.open(patient(server.url()))) {
      assertFinding(locker, "pub/sub", WARNING, "waiters poll");
      assertFinding(locker, "privileges", WARNING, "cannot be listed");

      server.cli("ACL", "SETUSER", "app", "-del");
      assertFinding(locker, "privileges", ERROR, "Give the user");
    }
  }

  @ParameterizedTest
  @CsvSource({"5.9.0,WARNING", "6.0.9,WARNING", "6.2.0,OK", "6.10,OK", "10.0,OK", "next,WARNING"})
  void theVersionIsComparedWithTheOldestSupportedOne(String version, Finding.Severity severity) {
    try (RedisServer server = RedisServer.launch();
        TcpProxy proxy = TcpProxy.to(server);
        Locker locker = Locker.open(patient(proxy.url()))) {
      String line = "redis_version:" + Support.version(server);
      // Of the same length, which the reply has announced.
      proxy.replaceInReplies(
          line, ("%-" + line.length() + "s").formatted("redis_version:" + version));

      assertFinding(locker, "version", severity, severity == OK ? version : "6.2");
    }
  }

  @Test
  void tooFewReplicasAreDiagnosed() {
    try (RedisServer server = RedisServer.launch();
        Locker locker = Locker.open(server.url() + "?timeout=3s&replicas=1")) {
      assertFinding(locker, "replication", ERROR, "but it has 0");
    }
  }

  private static void assertFinding(
      Locker locker, String check, Finding.Severity severity, String detail) {
    Finding finding = Support.finding(locker, check);
    assertThat(finding.detail()).contains(detail);
    assertThat(finding.severity()).isEqualTo(severity);
  }
}
