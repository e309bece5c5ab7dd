package dev.soloist.faults.schedules;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.faults.schedules.JobSpec.Scheduler;
import dev.soloist.servers.EtcdServer;
import dev.soloist.servers.PostgresServer;
import dev.soloist.servers.Server;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.Isolated;

/** Which replica runs a firing, and when, if their clocks differ. */
@Timeout(value = 6, unit = TimeUnit.MINUTES)
@Isolated("Its JVMs and servers would starve the fault runs")
class ClocksAndSpreadTest {
  private static final Duration SKEW = Duration.ofSeconds(30);
  private static final int PERIOD_SECONDS = 5;

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path folder;

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void replicasThirtySecondsOffLoseNoFiringAndStartNoneEarly() throws Exception {
    try (Server postgres = PostgresServer.launch();
        Server etcd = EtcdServer.launch()) {
      List<JobSpec> jobs = new ArrayList<>();
      String cron = "0/" + PERIOD_SECONDS + " * * * * ?";
      for (Scheduler scheduler : Scheduler.values()) {
        jobs.add(new JobSpec("postgres-" + scheduler, postgres.url(), scheduler, cron, Map.of()));
        jobs.add(new JobSpec("etcd-" + scheduler, etcd.url(), scheduler, cron, Map.of()));
      }
      try (Cluster cluster = new Cluster(folder, jobs)) {
        List<Replica> right = cluster.launch("right");
        List<Replica> ahead = List.of(cluster.launch("ahead", SKEW));
        List<Replica> behind = List.of(cluster.launch("behind", SKEW.negated()));
        // On etcd a replica that is alone follows its own clock, so the right one comes first.
        Cluster.start(right);
        cluster.awaitNextFiring("at first", jobs);
        Cluster.start(ahead);
        cluster.awaitNextFiring("beside the replica that is ahead", jobs);
        Cluster.start(behind);
        cluster.awaitNextFiring("beside both", jobs);
        Cluster.stop(right);
        cluster.awaitNextFiring("with only wrong clocks left", jobs);

        jobs.forEach(job -> assertNoneLostOrEarly(job, cluster.runs(job)));
      }
    }
  }

  private static void assertNoneLostOrEarly(JobSpec job, List<Run> runs) {
    Stream<Instant> due =
        Stream.iterate(runs.get(0).firing(), firing -> firing.plusSeconds(PERIOD_SECONDS));
    assertThat(runs)
        .as(job.name())
        .allSatisfy(run -> assertThat(run.startedAt()).isAfter(run.firing().minusSeconds(1)))
        .extracting(Run::firing)
        .containsExactlyElementsOf(due.limit(runs.size()).toList());
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void spreadGivesNoReplicaOverFortyFivePercentOfThreeHundredJobs() throws Exception {
    try (Server postgres = PostgresServer.launch()) {
      List<JobSpec> jobs =
          IntStream.range(0, 300)
              .mapToObj(
                  i ->
                      new JobSpec(
                          "job-" + i,
                          postgres.url(),
                          i % 29 == 0 ? Scheduler.SPRING : Scheduler.QUARTZ,
                          i % 15 + "/15 * * * * ?",
                          Map.of("spread", "true")))
              .toList();
      try (Cluster cluster = new Cluster(folder, jobs)) {
        List<Replica> replicas = new ArrayList<>(cluster.launch("b", "c"));
        // Too little to count as a wrong clock, and enough to win most firings without spread.
        replicas.add(cluster.launch("quickest", Duration.ofMillis(80)));
        Cluster.start(replicas);
        // By then each replica has read the heartbeats of the others.
        Instant met = Instant.now().plusSeconds(6);
        cluster.awaitRun("a run", jobs, run -> run.firing().isAfter(met));

        Map<String, Long> shares =
            jobs.stream()
                .flatMap(
                    job ->
                        cluster.runs(job).stream()
                            .filter(run -> run.firing().isAfter(met))
                            .limit(1))
                .collect(groupingBy(Run::replica, counting()));
        System.out.println("Of 300 jobs, the replicas ran " + shares);
        assertThat(shares.values()).as("%s", shares).allMatch(share -> share <= 135);
      }
    }
  }
}
