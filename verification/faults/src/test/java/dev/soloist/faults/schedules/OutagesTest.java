package dev.soloist.faults.schedules;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.soloist.Outcome;
import dev.soloist.faults.schedules.JobSpec.Scheduler;
import dev.soloist.faults.schedules.Run.End;
import dev.soloist.jobs.HistoryEntry;
import dev.soloist.jobs.HistoryEntry.Attempt;
import dev.soloist.jobs.HistoryEntry.Origin;
import dev.soloist.servers.EtcdServer;
import dev.soloist.servers.MySqlServer;
import dev.soloist.servers.Pause;
import dev.soloist.servers.PostgresServer;
import dev.soloist.servers.Programs;
import dev.soloist.servers.RedisServer;
import dev.soloist.servers.Server;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/**
 * Three JVMs, each with Spring and Quartz on five stores, go through one series of faults. Each
 * test then judges what one job wrote.
 */
@Isolated("Its JVMs and servers would starve the fault runs")
class OutagesTest {
  private static final String TIMEOUT = "timeout=3s";

  /** Longer than the stores' timeout, and shorter than a lease. */
  private static final Duration OUTAGE = Duration.ofSeconds(5);

  private static final List<Server> servers = new ArrayList<>();

  /** Per-second jobs with {@code catchUp=all}. */
  private static final List<JobSpec> catchingUp = new ArrayList<>();

  /** Jobs whose first firing throws until all replicas are restarted. */
  private static final List<JobSpec> retrying = new ArrayList<>();

  private static final Map<JobSpec, List<Run>> runs = new HashMap<>();
  private static final Map<JobSpec, List<HistoryEntry>> historyAfterRestart = new HashMap<>();
  private static final Map<JobSpec, List<HistoryEntry>> historyAtEnd = new HashMap<>();
  private static Instant stoppedAt = Instant.MAX;
  private static Instant restartedAt = Instant.MAX;

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  static Path folder;

  @BeforeAll
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  static void goThroughTheFaults() throws Exception {
    startStores().forEach(OutagesTest::declareJobs);
    List<JobSpec> jobs = Stream.concat(catchingUp.stream(), retrying.stream()).toList();
    try (Cluster cluster = new Cluster(folder, jobs)) {
      List<Replica> replicas = restartAll(cluster);
      freezeStores(cluster);
      freezeReplicas(cluster, replicas);
      List<Replica> survivors = replicas.subList(1, 3);
      killInMidRun(cluster, replicas.get(0), survivors);
      restartAhead(cluster, survivors);
      for (JobSpec job : jobs) {
        runs.put(job, cluster.runs(job));
        historyAtEnd.put(job, cluster.history(job));
      }
    }
  }

  private static Map<String, String> startStores() {
    Map<String, String> urls = new LinkedHashMap<>();
    urls.put("files", "file:" + folder.resolve("locks").toUri().getRawPath() + "?" + TIMEOUT);
    urls.put("postgres", urlOf(PostgresServer.launch()));
    urls.put("redis", urlOf(RedisServer.launch()));
    urls.put("etcd", urlOf(EtcdServer.launch()));
    if (!Programs.isLeftOut("mysqld")) {
      urls.put("mysql", urlOf(MySqlServer.launchMySql()));
    }
    return urls;
  }

  private static String urlOf(Server server) {
    servers.add(server);
    return server.url() + (server.url().contains("?") ? "&" : "?") + TIMEOUT;
  }

  private static void declareJobs(String store, String url) {
    for (Scheduler scheduler : Scheduler.values()) {
      String name = store + "-" + scheduler;
      // Each store and each scheduler gets both limits.
      int attempts = List.of(1, 2, 2, 1).get(catchingUp.size() % 4);
      catchingUp.add(
          new JobSpec(
              name + "-attempts-" + attempts,
              url,
              scheduler,
              "* * * * * ?",
              Map.of("catchUp", "all", "lease", "12s", "maxAttempts", String.valueOf(attempts))));
      Map<String, String> options = Map.of("retries", "10", "retryBackoff", "5s", "lease", "12s");
      retrying.add(new JobSpec(name + "-retries", url, scheduler, "0/5 * * * * ?", options));
    }
  }

  private static List<Replica> restartAll(Cluster cluster) throws Exception {
    List<Replica> old = cluster.launch("old-a", "old-b", "old-c");
    old.forEach(replica -> replica.setEnd(retrying, End.THROWS));
    Cluster.start(old);
    cluster.awaitNextFiring("at first", catchingUp);
    cluster.awaitRun("a failure", retrying, run -> run.end() == End.THROWS);
    Cluster.stop(old);
    old.forEach(Replica::kill);
    stoppedAt = Instant.now();
    List<Replica> replicas = cluster.launch("a", "b", "c");
    Thread.sleep(OUTAGE.toMillis());
    restartedAt = Instant.now();
    Cluster.start(replicas);
    readHistoriesOfOutage(cluster);
    cluster.awaitNextFiring("after the restart", catchingUp);
    return replicas;
  }

  /** Reads each history when it has those runs, and before newer ones push them out. */
  private static void readHistoriesOfOutage(Cluster cluster) {
    long firings = restartedAt.getEpochSecond() - stoppedAt.getEpochSecond();
    await()
        .pollInterval(Duration.ofSeconds(1))
        .atMost(Cluster.PATIENCE)
        .untilAsserted(
            () -> {
              for (JobSpec job : catchingUp) {
                if (!historyAfterRestart.containsKey(job)) {
                  List<HistoryEntry> history = cluster.history(job);
                  long ended =
                      attemptsIn(history).stream()
                          .filter(entry -> entry.endedAt().isPresent())
                          .filter(entry -> isInOutage(entry.firing().orElseThrow()))
                          .count();
                  if (ended >= firings) {
                    historyAfterRestart.put(job, history);
                  }
                }
              }
              assertThat(historyAfterRestart.keySet()).containsAll(catchingUp);
            });
  }

  private static boolean isInOutage(Instant firing) {
    return firing.isAfter(stoppedAt) && !firing.isAfter(restartedAt);
  }

  private static void freezeStores(Cluster cluster) throws InterruptedException {
    servers.forEach(Server::pause);
    Thread.sleep(OUTAGE.toMillis());
    servers.forEach(Server::resume);
    cluster.awaitNextFiring("after the stores froze", catchingUp);
  }

  /** Files have no server that could freeze. */
  private static void freezeReplicas(Cluster cluster, List<Replica> replicas)
      throws InterruptedException {
    List<Pause> pauses = replicas.stream().map(Replica::freeze).toList();
    try {
      Thread.sleep(OUTAGE.toMillis());
    } finally {
      pauses.forEach(Pause::close);
    }
    cluster.awaitNextFiring("after the replicas froze", catchingUp);
  }

  /** The others step back for a moment, so that one replica is the winner of every job. */
  private static void killInMidRun(Cluster cluster, Replica winner, List<Replica> others) {
    Cluster.stop(others);
    winner.setEnd(catchingUp, End.HANGS);
    cluster.awaitRun("a run that hangs", catchingUp, run -> run.end() == End.HANGS);
    Cluster.start(others);
    winner.kill();
  }

  private static void restartAhead(Cluster cluster, List<Replica> others) throws IOException {
    Replica ahead = cluster.launch("ahead", Duration.ofSeconds(30));
    Cluster.start(List.of(ahead));
    cluster.awaitNextFiring("after the kill", catchingUp);
    cluster.awaitRun("a retry", retrying, run -> run.attempt() > 1 && run.end() == End.RETURNS);
    Cluster.stop(others);
    cluster.awaitNextFiring("on the replica that is ahead", catchingUp);
    Cluster.stop(List.of(ahead));
  }

  @AfterAll
  static void stopStores() {
    servers.forEach(Server::close);
  }

  @ParameterizedTest
  @FieldSource("catchingUp")
  void everyFiringRunsOnceAndInOrderButTheKilledOneFollowsMaxAttempts(JobSpec job) {
    List<Run> all = requireNonNull(runs.get(job));
    Run killed = killedRun(job);
    boolean repeated = "2".equals(job.options().get("maxAttempts"));
    Instant last = all.get(all.size() - 1).firing();
    List<String> expected = new ArrayList<>();
    for (Instant due = all.get(0).firing(); !due.isAfter(last); due = due.plusSeconds(1)) {
      expected.add(due + " attempt 1");
      if (repeated && due.equals(killed.firing())) {
        expected.add(due + " attempt 2");
      }
    }
    assertThat(all)
        .extracting(run -> run.firing() + " attempt " + run.attempt())
        .containsExactlyElementsOf(expected);
    assertThat(all).extracting(Run::token).doesNotHaveDuplicates();
    assertThat(all).extracting(Run::nanoTime).isSorted();
  }

  @ParameterizedTest
  @FieldSource("catchingUp")
  void historyAgreesWithWhatTheJobWrote(JobSpec job) {
    List<Run> all = requireNonNull(runs.get(job));
    List<Attempt> early = attemptsIn(requireNonNull(historyAfterRestart.get(job)));
    List<Attempt> late = attemptsIn(requireNonNull(historyAtEnd.get(job)));
    assertThat(Stream.concat(early.stream(), late.stream()).distinct())
        .extracting(entry -> tuple(entry.firing().orElseThrow(), entry.attempt(), entry.token()))
        .isSubsetOf(
            all.stream().map(run -> tuple(run.firing(), run.attempt(), run.token())).toList());

    List<Long> caughtUp =
        all.stream().filter(run -> isInOutage(run.firing())).map(Run::token).toList();
    assertThat(early)
        .filteredOn(entry -> caughtUp.contains(entry.token()))
        .hasSameSizeAs(caughtUp)
        .extracting(Attempt::origin, Attempt::outcome)
        .containsOnly(tuple(Origin.CATCH_UP, Outcome.SUCCEEDED));
    assertThat(late)
        .filteredOn(entry -> entry.token() == killedRun(job).token())
        .extracting(Attempt::outcome)
        .containsExactly(Outcome.UNFINISHED);
  }

  @ParameterizedTest
  @FieldSource("retrying")
  void retrySurvivesTheRestartOfEveryReplica(JobSpec job) {
    List<Run> all = requireNonNull(runs.get(job));
    List<Run> attempts =
        all.stream().filter(run -> run.firing().equals(all.get(0).firing())).toList();
    assertThat(attempts)
        .hasSizeGreaterThan(1)
        .extracting(Run::attempt)
        .isSorted()
        .doesNotHaveDuplicates();
    // Only the old replicas throw at this firing, and only the new ones return.
    assertThat(attempts)
        .filteredOn(run -> run.end() == End.RETURNS)
        .containsExactly(attempts.get(attempts.size() - 1));
  }

  @Test
  void mySqlTookPart() {
    assumeFalse(Programs.isLeftOut("mysqld"), "mysqld is not installed");
    assertThat(runs.keySet()).anyMatch(job -> job.url().startsWith("jdbc:mysql:"));
  }

  private static Run killedRun(JobSpec job) {
    return requireNonNull(runs.get(job)).stream()
        .filter(run -> run.end() == End.HANGS)
        .findFirst()
        .orElseThrow();
  }

  private static List<Attempt> attemptsIn(List<HistoryEntry> history) {
    assertThat(history).as("missed firings").noneMatch(HistoryEntry.Missed.class::isInstance);
    return history.stream().map(Attempt.class::cast).toList();
  }
}
