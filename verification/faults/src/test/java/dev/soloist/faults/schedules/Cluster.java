package dev.soloist.faults.schedules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.soloist.LockAdmin;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.jobs.HistoryEntry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Predicate;

/** Replicas that all schedule the same jobs, and what they and the stores say of the runs. */
final class Cluster implements AutoCloseable {
  static final Duration PATIENCE = Duration.ofMinutes(2);

  private final Path folder;
  private final List<JobSpec> jobs;
  private final List<Replica> replicas = new ArrayList<>();
  private final Map<String, Locker> lockers = new HashMap<>();

  Cluster(Path folder, List<JobSpec> jobs) {
    this.folder = folder;
    this.jobs = jobs;
  }

  /** Starts a JVM whose clock is ahead by this much. It schedules nothing until it is started. */
  Replica launch(String name, Duration skew) throws IOException {
    Replica replica = new Replica(name, skew, folder);
    replicas.add(replica);
    jobs.forEach(job -> replica.tell("job " + job.toLine()));
    return replica;
  }

  List<Replica> launch(String... names) throws IOException {
    List<Replica> launched = new ArrayList<>();
    for (String name : names) {
      launched.add(launch(name, Duration.ZERO));
    }
    return launched;
  }

  /** Opens the replicas' lockers, and starts their schedulers. */
  static void start(List<Replica> replicas) {
    // Jobs that already ran would slow down the loading of the other stores' clients.
    tell(replicas, "open");
    tell(replicas, "start");
  }

  /** Shuts their schedulers and lockers down in good order. */
  static void stop(List<Replica> replicas) {
    tell(replicas, "stop");
  }

  private static void tell(List<Replica> replicas, String command) {
    replicas.forEach(replica -> replica.tell(command));
    replicas.forEach(Replica::awaitCommands);
  }

  List<Run> runs(JobSpec job) {
    return new Journal(folder).runs(job.name());
  }

  /** Waits until each of the jobs has such a run. */
  void awaitRun(String what, List<JobSpec> jobs, Predicate<Run> wanted) {
    List<JobSpec> waiting = new ArrayList<>(jobs);
    await()
        .atMost(PATIENCE)
        .pollInterval(Duration.ofMillis(250))
        .untilAsserted(
            () -> {
              waiting.removeIf(job -> runs(job).stream().anyMatch(wanted));
              assertThat(waiting.stream().map(JobSpec::name))
                  .as("jobs without %s; see %s", what, folder)
                  .isEmpty();
            });
  }

  /** Waits until each of the jobs has run a firing that is still to come. */
  void awaitNextFiring(String when, List<JobSpec> jobs) {
    Instant now = Instant.now();
    awaitRun("a new firing " + when, jobs, run -> run.firing().isAfter(now));
  }

  LockAdmin admin(JobSpec job) {
    return lockers.computeIfAbsent(job.url(), url -> patiently(() -> Locker.open(url))).admin();
  }

  List<HistoryEntry> history(JobSpec job) {
    return patiently(() -> admin(job).history(job.name()).toList());
  }

  /** A JVM that is still loading a store's client may need longer than the store's timeout. */
  static <T> T patiently(Callable<T> call) {
    return await()
        .pollDelay(Duration.ZERO)
        .atMost(PATIENCE)
        .ignoreExceptionsInstanceOf(LockStoreException.class)
        .until(call, result -> true);
  }

  @Override
  public void close() {
    replicas.forEach(Replica::kill);
    lockers.values().forEach(Locker::close);
  }
}
