package dev.soloist.jdbc;

import static dev.soloist.jdbc.Product.sql;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.soloist.Finding;
import dev.soloist.Lease;
import dev.soloist.Locker;
import dev.soloist.servers.MySqlServer;
import dev.soloist.servers.TcpProxy;
import dev.soloist.spi.RecordStore.Write;
import dev.soloist.spi.StoreUrl;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.sql.Driver;
import java.sql.DriverManager;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** URLs as people type them, and set-ups that cannot work. */
class UrlTest extends StoreTestBase {
  private static final String SECRET = "hunter2";

  @ParameterizedTest
  @EnumSource(names = {"MYSQL", "MARIADB"})
  void credentialsMayStandBeforeTheHostAndNothingConnectsBeforeFirstUse(Product product) {
    TcpProxy proxy = closeLater(TcpProxy.to(product.server()));
    String url =
        proxy
            .url()
            .replaceFirst("\\?.*", "?allowPublicKeyRetrieval=true&namespace=typed")
            .replace("//", "//" + MySqlServer.USER + ":" + MySqlServer.PASSWORD + "@");
    store(url);
    assertThat(proxy.acceptedConnections()).isZero();
    Locker locker = locker(url);
    assertThat(locker.tryAcquire("name")).isPresent();
    assertThat(
            sql(
                product.server().url(),
                "select count(*) from soloist_records where namespace = 'typed'"))
        .isNotEqualTo("0");
    assertThat(locker.admin().describe()).doesNotContain(MySqlServer.PASSWORD);
  }

  @Test
  void anH2DatabaseInMemoryLivesWithItsStoresAndTakesBothKindsOfSettings() {
    String url = "jdbc:h2:mem:" + Product.uniqueName() + ";MODE=MySQL;USER=sa;PASSWORD=" + SECRET;
    Locker locker = locker(url + "?namespace=a");
    assertThat(locker.tryAcquire("name")).isPresent();
    assertThat(locker(url + "?namespace=a").tryAcquire("name")).isEmpty();
    assertThat(locker(url + "?namespace=b").tryAcquire("name")).isPresent();
    assertThat(locker.admin().describe()).doesNotContain(SECRET);
  }

  @Test
  void anH2FileOutlivesItsStoreAndAnInterruptedCaller(@TempDir Path folder) {
    String url = "jdbc:h2:file:" + folder.resolve("my locks") + "?user=sa&password=" + SECRET;
    try (var records = records(url)) {
      Thread.currentThread().interrupt();
      records.write(new Write("key", "text", null));
      assertThat(Thread.interrupted()).isTrue();
    }
    try (var records = records(url)) {
      assertThat(records.read("key").entry().value()).isEqualTo("text");
    }
  }

  @Test
  void anH2ServerIsReachedOverTcp() throws Exception {
    org.h2.tools.Server server = org.h2.tools.Server.createTcpServer("-tcpPort", "0").start();
    AutoCloseable unused = closeLater(server::stop);
    String name = "mem:" + Product.uniqueName();
    try (Lease lease = locker("jdbc:h2:" + name + "?namespace=a").acquire("name")) {
      String url = "jdbc:h2:tcp://127.0.0.1:" + server.getPort() + "/" + name + ";IFEXISTS=TRUE";
      assertThat(locker(url + "?namespace=a").admin().inspect("name").holders())
          .singleElement()
          .satisfies(holder -> assertThat(holder.token()).isEqualTo(lease.token()));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "jdbc:h2:mem:|needs a database name",
        "jdbc:h2:mem:;MODE=MySQL|needs a database name",
        "jdbc:h2:mem:a;NAMESPACE=b|parameters last",
        "jdbc:h2:mem:a?MODE=MySQL|has no parameter MODE",
        "jdbc:h2:mem:a?namespace=a/b|namespace",
        "jdbc:mysql://127.0.0.1:port/shop|needs a host and a port",
      })
  void aWrongUrlIsRefusedAtOnce(String url, String words) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Locker.open(url))
        .withMessageContaining(words);
  }

  @Test
  void aMissingDriverIsNamed() throws Exception {
    String url = "jdbc:mariadb://127.0.0.1/shop";
    Driver driver = DriverManager.getDriver(url);
    DriverManager.deregisterDriver(driver);
    try {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Locker.open(url))
          .withMessageContaining("org.mariadb.jdbc:mariadb-java-client");
    } finally {
      DriverManager.registerDriver(driver);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"MYSQL", "MARIADB"})
  void aWrongPasswordOrDatabaseNamesTheStep(Product product) {
    MySqlServer server = product.server();
    assertRefused(
        () ->
            records(server.url("soloist", MySqlServer.USER, SECRET))
                .write(new Write("a", "", null)),
        "Check the user and the password");
    assertRefused(
        () -> records(server.url("absent", MySqlServer.USER, MySqlServer.PASSWORD)).read("a"),
        "Unknown database 'absent'");
    assertRefused(
        () -> records(server.url("", MySqlServer.USER, MySqlServer.PASSWORD)).read("a"),
        "Name a database");
  }

  @ParameterizedTest
  @EnumSource
  void noFailureShowsASecret(Product product) {
    String base = product.newDatabase().replaceFirst("\\?.*", "");
    List<String> urls =
        product == Product.H2
            ? List.of(
                "jdbc:h2:relative;PASSWORD=" + SECRET,
                base + ";PASSWORD=" + SECRET + ";stray",
                base + ";MODE=MySQL,PASSWORD=" + SECRET,
                base + ";IFEXISTS=TRUE?password=" + SECRET)
            : List.of(
                base + "?user=app&password=" + SECRET,
                base + "?allowPublicKeyRetrieval=true&user=app;password=" + SECRET,
                base + "?sslMode=disabled?password=" + SECRET,
                base + "?connectTimeout=soon&password=" + SECRET,
                base.replace("//", "unknown://") + "?password=" + SECRET);
    for (String url : urls) {
      StringWriter trace = new StringWriter();
      catchThrowable(() -> locker(url).tryAcquire("name")).printStackTrace(new PrintWriter(trace));
      assertThat(trace.toString()).as(url).doesNotContain(SECRET);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"MYSQL", "MARIADB"})
  void fourPrivilegesAreEnoughAndAMissingOneIsNamed(Product product) {
    String admin = product.newDatabase();
    String database = StoreUrl.parse(admin).path().substring(1);
    String user = database + "@'127.0.0.1'";
    String url = product.server().url(database, database, SECRET);
    sql(admin, "create user " + user + " identified by '" + SECRET + "'");
    sql(admin, "grant select, insert, update on " + database + ".* to " + user);
    assertRefused(() -> records(url).read("a"), "CREATE command denied", "Create soloist_records");

    sql(admin, Sql.resource("mysql.sql"));
    assertRefused(
        () -> records(url).delete("a", "1"), "DELETE command denied", "the user may SELECT");
    assertThat(locker(url).admin().diagnose())
        .filteredOn(finding -> finding.severity() == Finding.Severity.ERROR)
        .extracting(Finding::check)
        .containsExactly("privileges");

    sql(admin, "revoke all privileges, grant option from " + user);
    sql(admin, "grant select, insert, update, delete on soloist_records to " + user);
    Locker locker = locker(url);
    locker.acquire("name").close();
    assertThat(locker.admin().diagnose())
        .noneMatch(finding -> finding.severity() == Finding.Severity.ERROR);
  }
}
