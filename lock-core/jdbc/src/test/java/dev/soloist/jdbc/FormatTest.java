package dev.soloist.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Firing;
import dev.soloist.LockStatus;
import dev.soloist.Locker;
import dev.soloist.Outcome;
import dev.soloist.RunRecord;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Instant;
import java.util.UUID;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What format 1 stored opens whole. The fixtures never change. */
class FormatTest extends StoreTestBase {
  private static final String JOB = "Rechnung für März";

  @ParameterizedTest
  @EnumSource
  void formatOneOpensWhole(Product product) throws SQLException {
    String url = product.newDatabase();
    try (Connection connection = DriverManager.getConnection(url)) {
      String ddl = Sql.resource("format-1.sql");
      Product.sql(
          connection, product == Product.H2 ? ddl.replace("mediumblob", "varbinary(204800)") : ddl);
      for (String record : Sql.resource("format-1.txt").substring(3).split("== ", -1)) {
        String[] keyAndValue = record.split("\n", 2);
        Sql.update(
            connection,
            "insert into soloist_records values (?, ?, ?, 1, ?)",
            "billing",
            keyAndValue[0],
            UUID.randomUUID().toString(),
            keyAndValue[1]);
      }
    }
    Locker locker = locker(Product.with(url, "namespace=billing"));
    LockStatus status = locker.admin().inspect(JOB);
    assertThat(locker.admin().jobs()).containsExactly(status);
    assertThat(status.paused()).isTrue();
    assertThat(status.holders())
        .singleElement()
        .extracting("id", "token", "owner.host", "expiresAt")
        .containsExactly(
            "holder-1", 9000000000000002L, "app-1", Instant.parse("2100-01-01T00:00:00Z"));
    Instant firing = Instant.parse("2026-03-01T01:00:00Z");
    assertThat(status.lastRun().orElseThrow())
        .extracting(RunRecord::firing, RunRecord::outcome, RunRecord::attempt)
        .containsExactly(firing, Outcome.SUCCEEDED, 2);

    locker.admin().resume(JOB);
    assertThat(locker.admin().forceRelease(JOB)).isOne();
    assertThat(locker.jobs().run(JOB, Firing.at(firing), lease -> {}).ran()).isFalse();
    assertThat(locker.acquire(JOB).token()).isGreaterThan(9000000000000002L);
    assertThat(locker.acquire("new").token()).isGreaterThan(9100000000000000L);
  }
}
