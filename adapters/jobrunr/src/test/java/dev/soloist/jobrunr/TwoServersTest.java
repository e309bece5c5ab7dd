package dev.soloist.jobrunr;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.jobrunr.jobs.states.StateName.ENQUEUED;
import static org.jobrunr.jobs.states.StateName.FAILED;
import static org.jobrunr.jobs.states.StateName.PROCESSING;
import static org.jobrunr.jobs.states.StateName.SUCCEEDED;
import static org.jobrunr.storage.Paging.AmountBasedList.ascOnUpdatedAt;

import com.zaxxer.hikari.HikariDataSource;
import dev.soloist.servers.PostgresServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.jobrunr.jobs.Job;
import org.jobrunr.jobs.mappers.JobMapper;
import org.jobrunr.storage.StorageProvider;
import org.jobrunr.storage.sql.postgres.PostgresStorageProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class TwoServersTest {
  private static final int JOBS = 200;
  private static final int KEYS = 5;

  /** Enqueued, processing, succeeded. */
  private static final int SAVES_WITHOUT_A_WAIT = 3;

  private final List<Process> replicas = new ArrayList<>();

  @TempDir Path folder;

  @Test
  @Timeout(360)
  void twoHundredJobsOverFiveKeysAllSucceedWithoutOverlapRetryOrLongerHistory() throws Exception {
    try (PostgresServer postgres = PostgresServer.launch();
        HikariDataSource database = new HikariDataSource()) {
      database.setJdbcUrl(postgres.jdbcUrl());
      database.setMaximumPoolSize(2);
      postgres.psql(
          "create table runs (number int primary key, key int, token bigint, server bigint,"
              + " began timestamptz, ended timestamptz)");
      try (StorageProvider storage = new PostgresStorageProvider(database)) {
        storage.setJobMapper(new JobMapper(ServerFixture.JSON));
        List<Integer> numbers = new ArrayList<>(IntStream.range(0, JOBS).boxed().toList());
        Collections.shuffle(numbers, new Random(1));
        storage.save(
            numbers.stream()
                .map(n -> ServerFixture.job(Replica.class, "invoice", n % KEYS, n))
                .toList());

        runToTheEnd(postgres, storage);

        List<Job> succeeded = storage.getJobList(SUCCEEDED, ascOnUpdatedAt(JOBS));
        assertThat(succeeded)
            .hasSize(JOBS)
            .allSatisfy(
                job ->
                    assertThat(ServerFixture.history(job))
                        .containsExactly(ENQUEUED, PROCESSING, SUCCEEDED));
        long waited =
            succeeded.stream().filter(j -> j.getVersion() > SAVES_WITHOUT_A_WAIT + 2).count();
        System.out.printf(
            "%d jobs were put back; jobs per server: %s; first start to last end: %s%n",
            waited,
            postgres.psql(
                "select string_agg(n::text, ' and ') from (select count(*) n from runs group by server) s"),
            postgres.psql("select max(ended) - min(began) from runs"));
        assertThat(waited).isPositive();
      }
      assertThat(postgres.psql("select count(ended) || ' on ' || count(distinct server) from runs"))
          .isEqualTo(JOBS + " on 2");
      assertThat(pairs(postgres, "a.key = b.key and a.token < b.token and a.ended > b.began"))
          .as("runs of one key that overlap, or are not in the order of their tokens")
          .isZero();
      assertThat(pairs(postgres, "a.key = b.key and a.number < b.number and a.token = b.token"))
          .as("runs of one key that share a token")
          .isZero();
      assertThat(pairs(postgres, "a.key < b.key and a.began < b.ended and b.began < a.ended"))
          .as("runs of different keys that overlap")
          .isPositive();
      assertThat(Files.readString(folder.resolve("log"))).doesNotContain("SevereJobRunrException");
    }
  }

  private void runToTheEnd(PostgresServer postgres, StorageProvider storage) throws Exception {
    try {
      startReplica(postgres);
      startReplica(postgres);
      ServerFixture.patiently()
          .pollInterval(Duration.ofMillis(250))
          .atMost(Duration.ofMinutes(4))
          .failFast("a server ended", () -> !replicas.stream().allMatch(Process::isAlive))
          .until(() -> storage.countJobs(SUCCEEDED) + storage.countJobs(FAILED) == JOBS);
    } finally {
      for (Process replica : replicas) {
        replica.destroyForcibly().waitFor(30, SECONDS);
      }
      System.out.println(Files.readString(folder.resolve("log")));
    }
  }

  private void startReplica(PostgresServer postgres) throws IOException {
    replicas.add(
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xmx256m",
                "-cp",
                System.getProperty("java.class.path"),
                Replica.class.getName(),
                postgres.jdbcUrl(),
                postgres.url())
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(folder.resolve("log").toFile()))
            .start());
  }

  private static int pairs(PostgresServer postgres, String condition) {
    return Integer.parseInt(
        postgres.psql("select count(*) from runs a, runs b where " + condition));
  }
}
