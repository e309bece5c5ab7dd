package dev.soloist.jobrunr;

import com.zaxxer.hikari.HikariDataSource;
import dev.soloist.Lease;
import dev.soloist.Locker;
import java.io.IOException;
import java.io.OutputStream;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import org.jobrunr.configuration.JobRunr;
import org.jobrunr.storage.sql.postgres.PostgresStorageProvider;

/** A JobRunr server in a JVM of its own. It ends when its standard input does. */
public final class Replica {
  /** Fewer than there are keys, so that one server cannot take them all while its jobs wait. */
  private static final int WORKERS = 4;

  private static final Duration SHORTEST_POLL = Duration.ofSeconds(5);
  private static final HikariDataSource DATABASE = new HikariDataSource();

  private Replica() {}

  /** Takes the JDBC URL of JobRunr's storage, and the URL of the lock store. */
  public static void main(String[] args) throws IOException {
    DATABASE.setJdbcUrl(args[0]);
    DATABASE.setMaximumPoolSize(WORKERS + 3);
    JobRunr.configure()
        .useStorageProvider(new PostgresStorageProvider(DATABASE))
        .withJobFilter(new JobMutexFilter(Locker.open(args[1])))
        .useBackgroundJobServer(ServerFixture.configuration(WORKERS, SHORTEST_POLL))
        .initialize();
    System.in.transferTo(OutputStream.nullOutputStream());
    System.exit(0);
  }

  /** Records its start and end by the database's clock. The first jobs wait for both servers. */
  @JobMutex("invoice-%0")
  public static void invoice(int key, int number) throws SQLException, InterruptedException {
    try (Connection connection = DATABASE.getConnection();
        Statement sql = connection.createStatement()) {
      sql.execute(
          "insert into runs values (%d, %d, %d, %d, clock_timestamp())"
              .formatted(
                  number,
                  key,
                  Lease.current().orElseThrow().token(),
                  ProcessHandle.current().pid()));
      do {
        Thread.sleep(10);
      } while (!bothServersHaveBegun(sql));
      sql.execute("update runs set ended = clock_timestamp() where number = " + number);
    }
  }

  private static boolean bothServersHaveBegun(Statement sql) throws SQLException {
    try (ResultSet row = sql.executeQuery("select count(distinct server) = 2 from runs")) {
      return row.next() && row.getBoolean(1);
    }
  }
}
