package dev.soloist.jdbc;

import static dev.soloist.jdbc.Product.sql;
import static dev.soloist.jdbc.Product.with;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.soloist.Finding;
import dev.soloist.Finding.Severity;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.RecordStore.Entry;
import dev.soloist.spi.RecordStore.Write;
import java.sql.Connection;
import java.sql.DriverManager;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Creating the table, its format, and races for its rows. */
class TableTest extends StoreTestBase {

  @ParameterizedTest
  @EnumSource
  void replicasThatStartTogetherCreateOneTableAndOneRecord(Product product) throws Exception {
    String url = product.newDatabase();
    for (int round = 0; round < (product == Product.H2 ? 50 : 5); round++) {
      CyclicBarrier start = new CyclicBarrier(6);
      List<Future<Optional<String>>> writes = new ArrayList<>();
      for (int i = 0; i < start.getParties(); i++) {
        RecordStore records = records(url);
        writes.add(
            threads.submit(
                () -> {
                  try (records) {
                    start.await();
                    return records.write(new Write("key", "text", null));
                  }
                }));
      }
      assertThat(results(writes)).filteredOn(Optional::isPresent).hasSize(1);
      assertThat(sql(url, "select count(*) from soloist_records")).isEqualTo("1");
      sql(url, "drop table soloist_records");
    }
    String drafts =
        "select count(*) from information_schema.tables where table_name like 'SOLOIST!_RECORDS!_%' escape '!'";
    assertThat(sql(url, drafts)).isEqualTo("0");
  }

  /** Both inserts get a shared lock when the delete commits, and each then waits for the other. */
  @ParameterizedTest
  @EnumSource(names = {"MYSQL", "MARIADB"})
  void insertsThatDeadlockHaveOneWinnerAndNoFailure(Product product) throws Exception {
    String url = product.newDatabase();
    records(url).write(new Write("key", "old", null));
    List<Future<Optional<String>>> writes = new ArrayList<>();
    try (Connection deleter = DriverManager.getConnection(url)) {
      deleter.setAutoCommit(false);
      sql(deleter, "delete from soloist_records");
      for (int i = 0; i < 3; i++) {
        RecordStore records = records(with(url, "timeout=60s"));
        writes.add(threads.submit(() -> records.write(new Write("key", "new", null))));
      }
      awaitLockWaits(url, 3);
      deleter.commit();
    }
    assertThat(results(writes)).filteredOn(Optional::isPresent).hasSize(1);
  }

  @ParameterizedTest
  @EnumSource(names = {"MYSQL", "MARIADB"})
  void aRowThatIsLockedHoldsUpNoOther(Product product) throws Exception {
    String url = product.newDatabase();
    RecordStore records = records(url);
    String version = records.write(new Write("slow", "text", null)).orElseThrow();
    try (Connection blocker = DriverManager.getConnection(url)) {
      blocker.setAutoCommit(false);
      sql(
          blocker,
          "update soloist_records set content = '' where namespace = 'default' and record_key = 'slow'");
      Future<Boolean> slow = threads.submit(() -> records.delete("slow", version));
      awaitLockWaits(url, 1);
      assertThat(records.write(new Write("quick", "text", null))).isPresent();
      blocker.rollback();
      assertThat(slow.get()).isTrue();
    }
  }

  @ParameterizedTest
  @EnumSource
  void theShippedDdlServesTheStore(Product product) {
    String url = product.newDatabase();
    sql(url, Sql.resource(product == Product.H2 ? "h2.sql" : "mysql.sql"));
    assertThat(records(url).write(new Write("key", "text", null))).isPresent();
  }

  @ParameterizedTest
  @EnumSource
  void anUnknownFormatIsRefusedAndLeftAloneAndAnUnknownColumnIsKept(Product product) {
    String url = product.newDatabase();
    RecordStore records = records(url);
    String first = records.write(new Write("a", "one", null)).orElseThrow();
    sql(url, "alter table soloist_records add later int");
    sql(url, "update soloist_records set later = 7");
    String second = records.write(new Write("a", "two", first)).orElseThrow();
    assertThat(sql(url, "select later from soloist_records")).isEqualTo("7");

    sql(url, "update soloist_records set format_version = 2");
    records.write(new Write("b", "readable", null));
    assertRefused(() -> records.read("a"), "has format 2");
    assertThat(records.write(new Write("a", "three", second))).isEmpty();
    assertThat(records.write(new Write("a", "three", null))).isEmpty();
    assertThat(records.delete("a", second)).isFalse();
    assertThat(records.scan("", null, 10).entries()).extracting(Entry::key).containsExactly("b");
    sql(url, "update soloist_records set format_version = 1");
    assertThat(records.read("a").entry()).isEqualTo(new Entry("a", "two", second));
  }

  @ParameterizedTest
  @EnumSource(names = {"MYSQL", "MARIADB"})
  void theDoctorFindsLaxFlushingAndATableOfTheWrongKind(Product product) {
    String url = product.newDatabase();
    assertThat(locker(url).admin().diagnose())
        .extracting(Finding::check, Finding::severity)
        .contains(
            tuple("version", Severity.OK),
            tuple("table", Severity.OK),
            tuple("privileges", Severity.OK),
            tuple("durability", Severity.WARNING));
    sql(url, "set global innodb_flush_log_at_trx_commit = 1");
    try {
      sql(url, "alter table soloist_records modify record_key varchar(1024)");
      assertThat(locker(url).admin().diagnose())
          .extracting(Finding::check, Finding::severity)
          .contains(tuple("table", Severity.ERROR), tuple("durability", Severity.OK));
    } finally {
      sql(url, "set global innodb_flush_log_at_trx_commit = 2");
    }
  }

  @Test
  void theDoctorWarnsThatH2IsNotDurable() {
    assertThat(locker(Product.H2.newDatabase()).admin().diagnose())
        .extracting(Finding::check, Finding::severity)
        .contains(
            tuple("version", Severity.OK),
            tuple("privileges", Severity.OK),
            tuple("durability", Severity.WARNING));
  }

  @Test
  void anOldServerIsAnError() {
    assertThat(BuiltInDialect.version("MySQL", "5.7.44-log", 8, 0).severity())
        .isEqualTo(Severity.ERROR);
    assertThat(BuiltInDialect.version("MariaDB", "10.5.2-MariaDB", 10, 6).severity())
        .isEqualTo(Severity.ERROR);
    assertThat(BuiltInDialect.version("MariaDB", "11.4.2-MariaDB", 10, 6).severity())
        .isEqualTo(Severity.OK);
  }
}
