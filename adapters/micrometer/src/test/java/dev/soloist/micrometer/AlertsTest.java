package dev.soloist.micrometer;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.JobOptions;
import dev.soloist.JobTask;
import dev.soloist.Locker;
import dev.soloist.jobs.Schedule;
import dev.soloist.jobs.ScheduledJob;
import dev.soloist.servers.Programs;
import io.micrometer.core.instrument.Clock;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real jobs go wrong, and promtool applies the shipped rules to what a registry then shows. */
class AlertsTest extends Replicas {
  private static final Path RULES = Path.of("prometheus/alerts.yml").toAbsolutePath();
  private static final Schedule HOURLY = Schedule.fixedRate(Duration.ofHours(1));
  private static final ScheduledJob BILLING = ScheduledJob.of("billing", HOURLY);
  private static final String OVERDUE = "soloist_job_overdue{name=\"billing\"}";

  @TempDir Path folder;

  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(
          PrometheusConfig.DEFAULT,
          new PrometheusRegistry(),
          new Clock() {
            /** In promtool, time starts at the epoch. */
            @Override
            public long wallTime() {
              return clock.millis() - MIDNIGHT.toEpochMilli();
            }

            @Override
            public long monotonicTime() {
              return System.nanoTime();
            }
          });

  /** Each test begins between two firings. */
  @BeforeEach
  void passMidnight() {
    until("10m");
  }

  @Test
  void theRulesPassTheirOwnTests() throws Exception {
    promtool(RULES.resolveSibling("alerts.test.yml"));
  }

  @Test
  void firingsMissedBeforeAReplicasStartAlertOnItsFirstScrape() throws Exception {
    schedule(other, BILLING, lease -> {});
    until("30m");
    other.close();
    until("3h10m");
    schedule(metered(), BILLING, lease -> {});
    until("3h11m");
    expect("soloist_job_missed_total{cause=\"no_replica\",kind=\"job\",name=\"billing\"}", 3);
    expect(OVERDUE, 1);
    assertFiring("JobMissedFirings", "JobOverdue");

    until("4h20m");
    expect(OVERDUE, 0);
    assertFiring();
  }

  @Test
  void aPauseIsCountedAndIsNoAlert() throws Exception {
    schedule(metered(), BILLING, lease -> {});
    until("30m");
    other.admin().pause("billing");
    until("2h30m");
    other.admin().resume("billing");
    until("3h1m");
    expect("soloist_job_missed_total{cause=\"paused\",kind=\"job\",name=\"billing\"}", 2);
    assertThat(registry.find("soloist.job.overdue").gauges()).as("ever overdue").isEmpty();
    assertFiring();
  }

  @Test
  void eachFiringThatRunsOutOfRetriesAlerts() throws Exception {
    failWithRetries(metered());
    until("2h10m");
    expect("soloist_job_retries_exhausted_total{kind=\"job\",name=\"flaky\"}", 2);
    assertFiring("JobRetriesExhausted");
  }

  @Test
  void jobsShowAsOverdueWhileTheReadOfLastSuccessesHangs() {
    Semaphore reply = new Semaphore(0);
    beforeCall =
        operation -> {
          if (operation.equals("list")) {
            reply.acquireUninterruptibly();
          }
        };
    Locker locker = metered();
    closing(() -> reply.release());
    eventually(() -> assertThat(reply.hasQueuedThreads()).isTrue());
    locker.jobs().register(BILLING, firing -> {});
    until("1h2m");
    expect(OVERDUE, 1);
  }

  @Test
  void overdueJobsBeyondTheLimitShareAGauge() {
    Locker locker = metered();
    IntStream.range(0, Names.LIMIT + 3)
        .forEach(i -> locker.jobs().register(ScheduledJob.of("job-" + i, HOURLY), firing -> {}));
    until("1h2m");
    expect("soloist_job_overdue{name=\"other\"}", 3);
    assertThat(registry.find("soloist.job.overdue").gauges()).hasSize(Names.LIMIT + 1);
  }

  @Test
  void everySeriesOfTheRulesIsScraped() throws Exception {
    Locker locker = metered();
    failWithRetries(locker);
    schedule(locker, BILLING, lease -> {});
    until("1h30m");
    locker.acquire("a");
    failing.addAll(List.of("acquire", "renew"));
    until("2h5m");
    List<String> used =
        Pattern.compile("soloist_[a-z_]+")
            .matcher(Files.readString(RULES))
            .results()
            .map(MatchResult::group)
            .toList();
    assertThat(used).isNotEmpty();
    eventually(
        () ->
            assertThat(registry.scrape().lines().map(line -> line.split("[{ ]", -1)[0]))
                .containsAll(used));
  }

  private Locker metered() {
    LockMeters meters = new LockMeters(registry);
    Locker locker = closing(replica().listener(meters).build());
    closing(meters).watch(locker, Duration.ofMillis(20));
    return locker;
  }

  private static void schedule(Locker locker, ScheduledJob job, JobTask<?> task) {
    locker.jobs().schedule(job, Runnable::run, task);
  }

  private static void failWithRetries(Locker locker) {
    schedule(
        locker,
        ScheduledJob.of("flaky", HOURLY, JobOptions.defaults().withRetries(2)),
        lease -> {
          throw new IllegalStateException("declined");
        });
  }

  /** Lets time pass until so long after midnight, such as {@code 2h30m}. */
  private void until(String time) {
    clock.advance(Duration.between(clock.instant(), MIDNIGHT.plus(Duration.parse("PT" + time))));
  }

  private void expect(String series, long value) {
    eventually(() -> assertThat(registry.scrape().lines()).contains(series + " " + value + ".0"));
  }

  /** Takes the present scrape as Prometheus's first, and as unchanged for three minutes. */
  private void assertFiring(String... alerts) throws Exception {
    long minute = Duration.between(MIDNIGHT, clock.instant()).toMinutes();
    String series =
        registry
            .scrape()
            .lines()
            .filter(line -> line.startsWith("soloist_"))
            .map(line -> line.split(" ", -1))
            .map(at -> "{series: '%s', values: '_x%d %sx3'}".formatted(at[0], minute, at[1]))
            .collect(joining(", "));
    String samples =
        Stream.of(alerts)
            .map(alert -> "{labels: '{alertname=\"%s\"}', value: 1}".formatted(alert))
            .collect(joining(", "));
    String test =
        """
        rule_files: ['%s']
        tests:
          - interval: 1m
            input_series: [%s]
            promql_expr_test:
              - expr: count by (alertname) (ALERTS{alertstate="firing"})
                eval_time: %dm
                exp_samples: [%s]
        """
            .formatted(RULES, series, minute + 3, samples);
    promtool(Files.writeString(folder.resolve("scrape.yml"), test));
  }

  private void promtool(Path test) throws Exception {
    Path output = folder.resolve("output");
    Process process =
        new ProcessBuilder(Programs.require("promtool").toString(), "test", "rules", "" + test)
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    closing(() -> process.destroyForcibly());
    assertThat(process.waitFor(2, TimeUnit.MINUTES)).as("promtool ends").isTrue();
    assertThat(process.exitValue()).as("%s", Files.readString(output)).isZero();
  }
}
