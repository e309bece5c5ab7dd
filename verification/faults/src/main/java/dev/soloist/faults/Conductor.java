package dev.soloist.faults;

import static dev.soloist.faults.Terms.LOCKS;
import static dev.soloist.faults.Terms.REPLICAS;
import static dev.soloist.faults.Terms.SECOND;
import static dev.soloist.faults.Terms.sleep;

import dev.soloist.Lease;
import dev.soloist.LockBusyException;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;

/** Performs a run, and leaves its histories in a folder. It judges nothing. */
final class Conductor {
  /** Fault-free work at the end, in which the replicas must have recovered. */
  private static final long CALM = 4 * SECOND;

  private static final long PATIENCE = 30 * SECOND;

  private final Plan plan;
  private final Backend backend;
  private final Journal journal;
  private final List<Replica> replicas = new ArrayList<>();

  private Conductor(Plan plan, Backend backend, Journal journal) {
    this.plan = plan;
    this.backend = backend;
    this.journal = journal;
  }

  static void run(Plan plan, Path folder) throws IOException, InterruptedException {
    Path absolute = Files.createDirectories(folder.toAbsolutePath());
    try (Stream<Path> files = Files.list(absolute)) {
      if (files.findAny().isPresent()) {
        throw new IOException(folder + " is not empty. Name another folder with --out");
      }
    }
    try (Journal journal = new Journal(absolute, Journal.CONDUCTOR);
        Backend backend = new Backend(plan.store(), absolute);
        Counters counters = new Counters(journal)) {
      new Conductor(plan, backend, journal).conduct(absolute, counters.port());
    }
  }

  private void conduct(Path folder, int counterPort) throws IOException, InterruptedException {
    try {
      for (int i = 0; i < REPLICAS; i++) {
        replicas.add(new Replica(i, plan, folder, backend.url(i), counterPort));
        replicas.get(i).start(Duration.ZERO);
      }
      try (Probe probe = new Probe(backend, journal)) {
        awaitReports();
        int cores = Runtime.getRuntime().availableProcessors();
        journal.write(
            Event.Type.RUN, plan.store().name(), plan.seed(), System.currentTimeMillis(), cores);
        long end = System.nanoTime() + plan.seconds() * SECOND;
        new Injector(backend, replicas, journal).run(plan.schedule());
        probe.awaitService(PATIENCE);
        sleep(Math.max(CALM, end - System.nanoTime()));
        journal.write(Event.Type.QUIET);
      }
      advance();
      takeEveryName();
      closeLockers();
    } catch (ExecutionException e) {
      throw new IOException("A fault could not be injected or healed: " + e.getCause(), e);
    } finally {
      replicas.forEach(Replica::close);
    }
  }

  private void advance() throws IOException, InterruptedException {
    for (Replica replica : replicas) {
      replica.advance();
    }
    awaitReports();
  }

  private void awaitReports() throws IOException, InterruptedException {
    for (Replica replica : replicas) {
      replica.awaitReport();
    }
  }

  /** While the lockers are open, since closing one would free what it has leaked. */
  private void takeEveryName() throws InterruptedException {
    Deque<String> names = new ArrayDeque<>(LOCKS);
    for (int i = 0; i < plan.jobs(); i++) {
      names.add(Terms.job(i));
    }
    long deadline = System.nanoTime() + PATIENCE;
    try (Locker locker = Locker.builder(backend.url()).checkOnStart(false).build()) {
      while (!names.isEmpty() && System.nanoTime() < deadline) {
        String name = names.remove();
        try (Lease lease = locker.acquire(name)) {
          journal.write(Event.Type.FREE, name);
        } catch (LockBusyException | LockStoreException e) {
          names.add(name);
          sleep(SECOND / 10);
        }
      }
    }
  }

  private void closeLockers() throws IOException, InterruptedException {
    long[] before = new long[REPLICAS];
    for (Replica replica : replicas) {
      before[replica.index] = connections(replica);
    }
    advance();
    long deadline = System.nanoTime() + PATIENCE;
    for (Replica replica : replicas) {
      while (connections(replica) > 0 && System.nanoTime() < deadline) {
        sleep(SECOND / 10);
      }
      journal.write(
          Event.Type.CONNECTIONS, replica.index, before[replica.index], connections(replica));
    }
  }

  private long connections(Replica replica) throws IOException {
    return backend.connections(replica.index, replica.process().pid());
  }
}
