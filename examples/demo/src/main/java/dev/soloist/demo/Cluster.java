package dev.soloist.demo;

import dev.soloist.LockException;
import dev.soloist.Locker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.springframework.util.FileSystemUtils;

/**
 * Three replicas and their temporary folder, of which nothing is left after a close or a signal.
 */
final class Cluster implements AutoCloseable {
  private static final List<String> NAMES = List.of("A", "B", "C");
  private static final Duration SKEW = Duration.ofMillis(150);

  private final String job = "demo-" + UUID.randomUUID();
  private final List<Replica> replicas = new CopyOnWriteArrayList<>();
  private final Path folder;
  private final String url;
  private final Locker locker;
  private boolean closed;

  /** Opens the store here first, so that a wrong URL is one error rather than three. */
  Cluster(@Nullable String store) throws IOException {
    folder = Files.createTempDirectory("soloist-demo-");
    url = store == null ? "file:" + folder.resolve("locks").toUri().getRawPath() : store.strip();
    try {
      locker = Locker.open(url);
    } catch (RuntimeException e) {
      FileSystemUtils.deleteRecursively(folder);
      throw e;
    }
    Runtime.getRuntime().addShutdownHook(new Thread(this::close, "demo-clean-up"));
  }

  String describeStore() {
    return locker.admin().describe();
  }

  void start(SchedulerKind scheduler) throws IOException, InterruptedException {
    for (String name : NAMES) {
      launch(name, scheduler);
    }
    // On standard input, since other users can read a command line.
    tellAll(url);
  }

  private synchronized void launch(String name, SchedulerKind scheduler) throws IOException {
    if (!closed) {
      replicas.add(
          new Replica(
              name,
              Skew.of(scheduler, SKEW.multipliedBy(replicas.size())),
              scheduler,
              job,
              folder));
    }
  }

  List<Replica> replicas() {
    return List.copyOf(replicas);
  }

  Journal journal(Stage stage) {
    return stage.journal(folder);
  }

  /** Starts the stage, and returns the first tick for which every replica is ready. */
  long begin(Stage stage) throws IOException, InterruptedException {
    tellAll(stage.name());
    return comingTick();
  }

  /** Returns the first tick that even the fastest clock has not reached. */
  static long comingTick() {
    return Instant.now().plus(SKEW.multipliedBy(NAMES.size())).getEpochSecond() + 1;
  }

  /** Waits until the slowest clock is well past the tick, and the fastest short of the next. */
  static void awaitTick(long tick) throws InterruptedException {
    Thread.sleep(Math.max(0, tick * 1000 + 350 - System.currentTimeMillis()));
  }

  /** Stops the stage, and waits for its running jobs. */
  void end() throws IOException, InterruptedException {
    tellAll("stop");
  }

  private void tellAll(String line) throws IOException, InterruptedException {
    List<Replica> alive = replicas.stream().filter(replica -> !replica.wasKilled()).toList();
    for (Replica replica : alive) {
      replica.send(line);
    }
    for (Replica replica : alive) {
      replica.awaitDone();
    }
  }

  List<String> warnings() throws IOException {
    List<String> warnings = new ArrayList<>();
    for (Replica replica : replicas) {
      warnings.addAll(replica.warnings());
    }
    return warnings;
  }

  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    replicas.forEach(Replica::kill);
    try {
      try (locker) {
        locker.admin().reset(job);
      } finally {
        FileSystemUtils.deleteRecursively(folder);
      }
    } catch (IOException | LockException e) {
      System.err.println("demo: could not clean up after job " + job + ": " + e.getMessage());
    }
  }
}
