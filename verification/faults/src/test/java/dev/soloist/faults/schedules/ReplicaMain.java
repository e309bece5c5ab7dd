package dev.soloist.faults.schedules;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import dev.soloist.Lease;
import dev.soloist.Locker;
import dev.soloist.faults.schedules.Run.End;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;

/** A replica's JVM. It confirms each line of its input, and ends with that input. */
final class ReplicaMain {
  private final String name;
  private final Journal journal;
  private final Map<String, End> ends = new ConcurrentHashMap<>();
  private final List<JobSpec> jobs = new ArrayList<>();
  private final Map<String, Locker> lockers = new HashMap<>();
  private final Deque<AutoCloseable> running = new ArrayDeque<>();

  private ReplicaMain(String name, Journal journal) {
    this.name = name;
    this.journal = journal;
  }

  /** Takes the replica's name and the journal's folder. */
  public static void main(String[] args) {
    ReplicaMain replica = new ReplicaMain(args[0], new Journal(Path.of(args[1])));
    try (BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8))) {
      for (String line = input.readLine(); line != null; line = input.readLine()) {
        replica.obey(line.split(" ", 2));
        System.out.print('.');
        System.out.flush();
      }
    } catch (Exception | LinkageError e) {
      System.getLogger(args[0]).log(System.Logger.Level.ERROR, "The replica failed", e);
    } finally {
      Runtime.getRuntime().halt(0);
    }
  }

  private void obey(String[] command) throws Exception {
    switch (command[0]) {
      case "job" -> jobs.add(JobSpec.parse(command[1]));
      case "open" -> openLockers();
      case "start" -> start();
      case "stop" -> stop();
      default -> ends.put(command[1], End.valueOf(command[0]));
    }
  }

  private void openLockers() {
    for (String url : jobs.stream().map(JobSpec::url).distinct().toList()) {
      Locker locker = Cluster.patiently(() -> Locker.builder(url).nodeName(name).build());
      // Loads the client's code, so that the jobs do not start with a backlog.
      Cluster.patiently(
          () -> {
            locker.admin().probe();
            return locker.admin().replicas();
          });
      lockers.put(url, locker);
      running.push(locker);
    }
  }

  private void start() throws Exception {
    for (List<JobSpec> ofStore : jobs.stream().collect(groupingBy(JobSpec::url)).values()) {
      Locker locker = requireNonNull(lockers.get(ofStore.get(0).url()));
      List<JobSpec> quartz = new ArrayList<>();
      for (JobSpec job : ofStore) {
        switch (job.scheduler()) {
          case SPRING -> running.push(Schedulers.startSpring(locker, job, this::work));
          case QUARTZ -> quartz.add(job);
        }
      }
      running.push(Schedulers.startQuartz(locker, quartz, this::work));
    }
  }

  private void stop() throws Exception {
    while (!running.isEmpty()) {
      running.pop().close();
    }
  }

  private void work(String job) {
    long now = System.nanoTime();
    Lease lease = Lease.current().orElseThrow();
    Instant firing = lease.firing().orElseThrow();
    End end = ends.getOrDefault(job, End.RETURNS);
    if (end == End.THROWS
        && journal.runs(job).stream().anyMatch(run -> run.firing().isBefore(firing))) {
      end = End.RETURNS;
    }
    journal.add(new Run(job, name, firing, lease.attempt(), lease.token(), now, end));
    if (end == End.THROWS) {
      throw new IllegalStateException("The job was told to fail");
    }
    if (end == End.HANGS) {
      new Semaphore(0).acquireUninterruptibly();
    }
  }
}
