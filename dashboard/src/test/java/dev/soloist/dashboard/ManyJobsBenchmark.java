package dev.soloist.dashboard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.soloist.JobOptions;
import dev.soloist.Locker;
import dev.soloist.jobs.RegisteredJob;
import dev.soloist.jobs.Schedule;
import dev.soloist.jobs.ScheduledJob;
import dev.soloist.servers.PostgresServer;
import dev.soloist.servers.RedisServer;
import dev.soloist.servers.Server;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Prints the figures of docs/dashboard.md. It runs only when it is named with -Dtest. */
class ManyJobsBenchmark {
  private static final int JOBS = 10_000;
  private static final int REQUESTS = 200;

  @ParameterizedTest
  @ValueSource(strings = {"Redis", "PostgreSQL"})
  @Timeout(value = 15, unit = TimeUnit.MINUTES)
  void measure(String kind) throws Exception {
    Logger.getLogger("").setLevel(Level.OFF);
    try (Server store = kind.equals("Redis") ? RedisServer.launch() : PostgresServer.launch();
        Locker replica = Locker.open(store.url());
        Locker viewer = Locker.open(store.url());
        DashboardServer server = Dashboard.of(viewer.admin()).start(0)) {
      fill(replica);
      System.out.printf(
          "%s, load average %.1f%n",
          kind, ManagementFactory.getOperatingSystemMXBean().getSystemLoadAverage());
      Http http = new Http(server.uri().getPort());
      time("first overview", 1, http, i -> "/", "10,000 jobs");
      time("overview", REQUESTS, http, i -> "/", "100 jobs need attention");
      time("search", REQUESTS, http, i -> "/?q=tenant-" + (1000 + i), "job?name=");
      time("any page", REQUESTS, http, i -> "/?page=" + (i + 1), "of 10,000");
      time("one job", REQUESTS, http, i -> "/job?name=tenant-" + i + ".billing", "Durations");
    }
  }

  /** Each job is scheduled and has run once, and one in a hundred failed. */
  private static void fill(Locker replica) {
    Schedule daily =
        Schedule.daily(LocalTime.now(ZoneOffset.UTC).minusHours(12).withNano(0), ZoneOffset.UTC);
    Instant yesterday = daily.next(Instant.now().minus(Duration.ofDays(1))).orElseThrow();
    for (int i = 0; i < JOBS; i++) {
      String name = "tenant-" + i + ".billing";
      boolean fails = i % 100 == 0;
      try {
        replica
            .jobs()
            .run(
                name,
                daily.firing(yesterday),
                JobOptions.defaults().withHistory(true),
                lease -> {
                  if (fails) {
                    throw new IOException("The gateway did not answer");
                  }
                });
      } catch (IOException expected) {
        // It is in the history.
      }
      replica.jobs().schedule(ScheduledJob.of(name, daily), Runnable::run, lease -> {});
    }
    await()
        .atMost(Duration.ofMinutes(10))
        .pollInterval(Duration.ofSeconds(3))
        .until(
            () -> replica.admin().registry().filter(ManyJobsBenchmark::isRecorded).count() == JOBS);
  }

  private static boolean isRecorded(RegisteredJob job) {
    return !job.schedules().isEmpty() && !job.recentResults().isEmpty();
  }

  private static void time(
      String what, int times, Http http, IntFunction<String> path, String expected)
      throws Exception {
    double[] millis = new double[times];
    for (int i = 0; i < times; i++) {
      long start = System.nanoTime();
      String body = http.get(path.apply(i)).body();
      millis[i] = (double) (System.nanoTime() - start) / 1e6;
      assertThat(body).contains(expected);
      // Spreads the requests over several readings of the store.
      Thread.sleep(50);
    }
    Arrays.sort(millis);
    System.out.printf(
        "  %s: median %.1f ms, 95th percentile %.1f ms%n",
        what, millis[times / 2], millis[times * 95 / 100]);
  }
}
