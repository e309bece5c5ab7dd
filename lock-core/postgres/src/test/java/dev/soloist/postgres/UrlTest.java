package dev.soloist.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.soloist.Finding;
import dev.soloist.Locker;
import dev.soloist.servers.TcpProxy;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@Execution(ExecutionMode.CONCURRENT)
class UrlTest extends StoreTestBase {

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      LEASES   | tabel=x               | has no parameter tabel
      LEASES   | sessions=2            | has no parameter sessions
      LEASES   | table=a;b             | table must be 1 to 48
      LEASES   | schema=a"b            | schema must be 1 to 63
      LEASES   | schema=               | schema must be 1 to 63
      LEASES   | maxConnections=0      | maxConnections must be at least 1
      LEASES   | createSchema=perhaps  | createSchema must be true or false
      LEASES   | timeout=5             | timeout must be a duration with a unit
      ADVISORY | sessionTimeout=10ms   | sessionTimeout must be from 500ms to 1h
      ADVISORY | sessions=many         | sessions must be a whole number
      """)
  void aWrongParameterIsNamed(Kind kind, String parameter, String words) {
    Throwable failure = catchThrowable(() -> Locker.open(kind.url(SERVER.url()) + "?" + parameter));
    assertThat(failure).isInstanceOf(IllegalArgumentException.class).hasMessageContaining(words);
    assertNoSecret(failure);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "postgresql://me:s3cret@/db",
        "postgres:me:s3cret@db",
        "postgres-advisory://me:s3cret@127.0.0.1:99999/db"
      })
  void aUrlWithoutAnAddressIsRefused(String url) {
    Throwable failure = catchThrowable(() -> Locker.open(url));
    assertThat(failure)
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("needs a host and a port");
    assertNoSecret(failure);
  }

  @Test
  void everyFormOfUrlLeadsToTheSameLock() {
    lockerAt(SERVER.jdbcUrl()).acquire("report");
    String shortForm = SERVER.url().replaceFirst("^postgresql", " Postgres");
    for (String url : List.of(SERVER.url(), shortForm, SERVER.advisoryUrl())) {
      Locker locker = lockerAt(url, "Create-Schema=No", "sslmode=disable");
      assertThat(locker.tryAcquire("report")).isEmpty();
      assertThat(locker.admin().describe())
          .contains(SERVER.address(), schema)
          .doesNotContain("s3cret");
    }
  }

  @Test
  void anAwkwardPasswordAndDatabaseWorkInBothForms() {
    String password = "a b+c&d=e%f/g@h?";
    String database = schema + " a/b?";
    SERVER.createRole(schema, password);
    SERVER.createDatabase(database, schema);
    lockerAt(SERVER.url(database, schema, password)).acquire("report");
    assertThat(lockerAt(SERVER.jdbcUrl(database, schema, password)).tryAcquire("report")).isEmpty();
  }

  @Test
  void ofSeveralHostsTheOneThatAnswersIsUsed() {
    TcpProxy down = closeLater(TcpProxy.to(SERVER));
    down.cut();
    String both = down.host() + ":" + down.port() + "," + SERVER.address();
    assertThat(lockerAt(SERVER.url().replace(SERVER.address(), both)).tryAcquire("report"))
        .isPresent();
  }

  @ParameterizedTest
  @EnumSource
  void ofSeveralHostsOneThatFailedJustNowIsTriedToo(Kind kind) {
    TcpProxy down = closeLater(TcpProxy.to(SERVER));
    TcpProxy back = closeLater(TcpProxy.to(SERVER));
    down.cut();
    back.cut();
    assertRefused(() -> lockerAt(kind.url(back.url())), "refused");
    back.heal();

    String both = "%s:%s,%s:%s".formatted(down.host(), down.port(), back.host(), back.port());
    Locker locker = lockerAt(kind.url(SERVER.url().replace(SERVER.address(), both)));

    assertThat(locker.tryAcquire("report")).isPresent();
  }

  @ParameterizedTest
  @EnumSource
  void aWrongPasswordOrDatabaseIsNamed(Kind kind) {
    assertRefused(
        () -> lockerAt(kind.url(SERVER.url("postgres", "postgres", "wrong-s3cret"))),
        SERVER.address(),
        "password authentication failed",
        "Check the user and the password");
    assertRefused(() -> lockerAt(kind.url(SERVER.url("absent"))), "\"absent\" does not exist");
  }

  @Test
  void aPasswordAmongTheParametersStaysSecret() {
    assertRefused(
        () ->
            lockerAt(SERVER.jdbcUrl("postgres", "postgres", "wrong-s3cret"), "sslpassword=s3cret"),
        "password authentication failed");
    assertRefused(
        () -> lockerAt(SERVER.jdbcUrl(), "sslpassword=s3cret", "sslmode=sometimes"), "sslmode");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sslmode=disable;password=s3cret",
        "sslmode=disable?password=s3cret",
        "sslmode=disable,%20Password%20=s3cret",
        "sslmode=disable;key=s3cret",
        "sslmode=disable:s3cret",
        "user=app;password=s3cret",
        "user=app:s3cret",
        "connectTimeout=5;sslpassword=s3cret",
        "options=-c%20work_mem=1MB;password=s3cret",
        "options=-c%20work_mem=1MB;key=s3cret",
        "ApplicationName=shop;password=s3cret",
        "socketFactory=a.B;key=s3cret",
        "service=absent&sslpassword=s3cret",
        "schema=shop;key=s3cret",
        "table=locks?password=s3cret"
      })
  void aValueThatRunsOnIntoASecretIsNotShown(String parameters) {
    for (Kind kind : Kind.values()) {
      Throwable failure =
          catchThrowable(() -> Locker.open(kind.url(SERVER.url()) + "?timeout=30s&" + parameters));
      assertThat(failure).isNotNull();
      assertNoSecret(failure);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"app;password=s3cret@%s/postgres", "postgres:x@%s/postgres,password=s3cret"})
  void aUserOrDatabaseThatRunsOnIntoAPasswordIsNotShown(String rest) {
    Throwable failure =
        catchThrowable(() -> Locker.open("postgresql://" + rest.formatted(SERVER.address())));
    assertThat(failure).isInstanceOf(IllegalArgumentException.class);
    assertNoSecret(failure);
  }

  @Test
  void valuesWithSeparatorsOfTheirOwnWork() {
    Locker locker = locker(Kind.LEASES, "options=-c%20app.password=a;b", "currentSchema=a,b");
    assertThat(locker.tryAcquire("report")).isPresent();
  }

  @ParameterizedTest
  @EnumSource
  void theDiagnosisChecksTheServersVersion(Kind kind) {
    String version = sql("show server_version");
    assertThat(finding(locker(kind), "server").detail())
        .contains(version, "oldest supported version is 14");

    TcpProxy proxy = closeLater(TcpProxy.to(SERVER));
    proxy.replaceInReplies(version, "13" + version.substring(2));
    String url = url(kind.url(proxy.url()));
    Locker old = closeLater(Locker.builder(url).checkOnStart(false).build());

    assertThat(old.admin().diagnose())
        .filteredOn(f -> f.severity() == Finding.Severity.ERROR)
        .anyMatch(f -> f.detail().contains("needs PostgreSQL 14 or newer, but the server is 13"));
  }

  @ParameterizedTest
  @EnumSource
  void anUnreachableServerIsNamed(Kind kind) {
    TcpProxy proxy = closeLater(TcpProxy.to(SERVER));
    proxy.cut();
    assertRefused(
        () -> lockerAt(kind.url(proxy.url())), "Cannot connect", ":" + proxy.port(), "refused");
  }

  @ParameterizedTest
  @EnumSource
  void aSilentServerIsGivenUpOn(Kind kind) {
    TcpProxy proxy = closeLater(TcpProxy.to(SERVER));
    proxy.silent();
    assertRefused(() -> lockerAt(kind.url(proxy.url()), "timeout=300ms"), ":" + proxy.port());
  }
}
