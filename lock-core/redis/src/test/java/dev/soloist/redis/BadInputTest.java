package dev.soloist.redis;

import static dev.soloist.redis.Support.patient;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.soloist.Firing;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.servers.Ports;
import dev.soloist.servers.RedisServer;
import dev.soloist.servers.TcpProxy;
import dev.soloist.spi.LockStore;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import org.assertj.core.api.AbstractThrowableAssert;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("every-jedis")
class BadInputTest {
  private static final String SECRET = "hunter2";

  @AutoClose
  private static final RedisServer SERVER = RedisServer.builder().password(SECRET).launch();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          redis://:hunter2@                                     | needs a host
          redis://:hunter2@127.0.0.1:99999                      | port from 1 to 65535
          redis://:hunter2@127.0.0.1:1,127.0.0.1:2              | names one server
          redis://127.0.0.1:1/hunter2                           | must be a number
          redis://127.0.0.1:1?password=hunter2                  | no parameter password
          redis://127.0.0.1:1?max-hold-back=soon                | max-hold-back
          redis://:hunter2@127.0.0.1:1?replicas=-1              | replicas must be 0 or more
          redis://:hunter2@127.0.0.1:1?connections=2            | at least 4
          redis://:hunter2@127.0.0.1:1?timeout=soon             | timeout
          redis://:hunter2@127.0.0.1:1?ca=ca.pem                | ca needs TLS
          rediss://:hunter2@127.0.0.1:1?ca=missing.pem          | readable PEM file
          redis-sentinel://:hunter2@127.0.0.1:1                 | master's name
          redis-sentinel://:hunter2@127.0.0.1:1/m?sentinel-user=u | needs a sentinel-password
          redis-cluster://:hunter2@127.0.0.1:1/3                | only database 0
          rediss://127.0.0.1:1?ca=ca.pem;password=hunter2       | readable PEM file
          rediss://127.0.0.1:1?ca=ca.pem%00hunter2              | readable PEM file
          redis://127.0.0.1:1?replicas=1?password=hunter2       | replicas must be a whole number
          redis://127.0.0.1:1?connections=8,password=hunter2    | connections must be a whole number
          redis-sentinel://127.0.0.1:1/m?tls=true;sentinel-password=hunter2 | tls must be true or false
          """)
  void aWrongUrlIsRefusedBeforeAnyConnection(String url, String cause) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Support.store(url))
        .withMessageContaining(cause)
        .satisfies(BadInputTest::assertNoSecret);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          redis://:hunter2-wrong@%s        | check the user and password
          redis://nobody:hunter2@%s        | check the user and password
          redis://%s                       | Put the password in the URL
          redis://:hunter2@%s/99           | Check the database number
          redis-cluster://:hunter2@%s      | This is no Cluster
          redis-sentinel://%s/m?sentinel-password=hunter2 | scheme fits the server
          """)
  void aUrlThatDoesNotFitTheServerFailsAtStart(String url, String cause) {
    assertRefused(() -> Locker.open(url.formatted(SERVER.address())))
        .hasMessageContainingAll(SERVER.address(), cause);
  }

  @ParameterizedTest
  @ValueSource(strings = {"redis://%s", "redis-cluster://%s", "redis-sentinel://%s/m"})
  void aServerThatIsNotThereIsNamed(String url) {
    String address = "127.0.0.1:" + Ports.free();
    assertRefused(() -> Locker.open(url.formatted(":" + SECRET + "@" + address)))
        .hasMessageContainingAll("Cannot connect", address, "refused");
  }

  @ParameterizedTest
  @ValueSource(strings = {"m,password=hunter2", "m#hunter2", "m%3Fsentinel-password=hunter2"})
  void aMasterNameThatMayHideAPasswordIsNotShown(String master) {
    try (RedisServer sentinel = SERVER.launchSentinel("m")) {
      String url = patient("redis-sentinel://" + sentinel.address() + "/" + master);
      assertRefused(() -> Locker.open(url)).hasMessageContaining("knows no master");
      try (LockStore store = Support.store(url)) {
        assertThat(store.toString()).contains(sentinel.address()).doesNotContain(SECRET);
      }
    }
  }

  @Test
  void aSilentServerRunsIntoTheTimeLimit() {
    try (TcpProxy proxy = TcpProxy.to(SERVER)) {
      proxy.silent();
      assertRefused(() -> Locker.open(proxy.url() + "?timeout=200ms"))
          .hasMessageContaining("timed out");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"-evalsha", "-set", "-get", "-time", "resetkeys"})
  void aMissingPrivilegeIsNamedAndGrantingItNeedsNoRestart(String rule) {
    SERVER.cli("ACL", "SETUSER", "app", "reset", "on", ">" + SECRET, "~*", "+@all", rule);
    String url = patient("redis://app:" + SECRET + "@" + SERVER.address());
    try (Locker locker = Locker.builder(url).checkOnStart(false).build()) {
      assertRefused(() -> locker.tryAcquire("lock")).hasMessageContaining("Give the user");

      SERVER.cli("ACL", "SETUSER", "app", "~*", "+@all");
      locker.acquire("lock").close();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          locked                            | does not start with a format version
          format=1                          | cut off
          format=1\\nholder=bad\\tmode=exc   | cut off
          format=1\\nholder=bad\\tmode=?\\n   | line 2
          format=1\\npaused=true\\nnoise\\n   | line 3
          format=2\\nanything\\n              | format version 2, but this release reads only version 1
          """)
  void anUnreadableRecordIsNamedAndLeftAlone(String escaped, String cause) {
    String key = "soloist:damage:lock:bad";
    SERVER.cli("SET", key, escaped.translateEscapes());
    String before = SERVER.cli("--no-raw", "GET", key);
    try (LockStore store = Support.store(patient(SERVER.url(), "namespace=damage"));
        Locker locker = Locker.builder(store).build()) {
      List<ThrowingCallable> steps =
          List.of(
              () -> locker.tryAcquire("bad"),
              () -> locker.jobs().run("bad", Firing.manual(), lease -> {}),
              () -> store.renew(Support.renewals(List.of("bad"))),
              () -> Support.free(store, "bad"),
              () -> store.inspect("bad"),
              () -> store.setPaused("bad", true),
              () -> store.evict("bad"),
              () -> store.reset("bad"),
              () -> store.correctFutureTimes("bad"),
              store::sweep);
      steps.forEach(step -> assertRefused(step).hasMessageContainingAll(key, cause));

      Support.take(store, "sound");
      assertThat(store.renew(Support.renewals(List.of("bad", "sound"))).validFor())
          .containsOnlyKeys("sound");
    }
    assertThat(SERVER.cli("--no-raw", "GET", key)).isEqualTo(before);
  }

  @Test
  void aKeyOfAnotherTypeIsNotTakenForAHolder() {
    SERVER.cli("HSET", "soloist:hash:lock:bad", "field", "value");
    try (Locker locker = Locker.open(patient(SERVER.url(), "namespace=hash"))) {
      assertRefused(() -> locker.tryAcquire("bad")).hasMessageContaining("not a string");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"many", "-5", "1e3", "99999999999999999999"})
  void aDamagedTokenStopsGrants(String text) {
    SERVER.cli("SET", "soloist:count:token", text);
    try (Locker locker = Locker.open(patient(SERVER.url(), "namespace=count"))) {
      assertRefused(() -> locker.tryAcquire("any")).hasMessageContaining("not a token");
    }
    assertThat(SERVER.cli("GET", "soloist:count:token")).isEqualTo(text);
  }

  private static AbstractThrowableAssert<?, ?> assertRefused(ThrowingCallable call) {
    LockStoreException failure = catchThrowableOfType(LockStoreException.class, call);
    assertThat(failure).isNotNull().matches(e -> !e.isInDoubt(), "surely changed nothing");
    assertNoSecret(failure);
    return assertThat(failure);
  }

  private static void assertNoSecret(Throwable failure) {
    StringWriter trace = new StringWriter();
    failure.printStackTrace(new PrintWriter(trace));
    assertThat(trace.toString()).doesNotContain(SECRET);
  }
}
