package dev.soloist.demo;

import dev.soloist.LockAdmin;
import dev.soloist.LockException;
import dev.soloist.Locker;
import dev.soloist.jobs.RegisteredJob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.springframework.util.FileSystemUtils;

/**
 * Three replicas and their temporary folder, of which nothing is left after a close or a signal.
 */
final class Cluster implements AutoCloseable {
  private static final List<String> NAMES = List.of("A", "B", "C");
  private static final Duration SKEW = Duration.ofMillis(150);

  /** A replica that was killed counts as live for a little less than this. */
  private static final Duration HEARTBEAT_EXPIRY = Duration.ofSeconds(20);

  private final String job = "demo-" + UUID.randomUUID().toString().substring(0, 8);
  private final boolean usersStore;
  private final List<Replica> replicas = new CopyOnWriteArrayList<>();
  private final Path folder;
  private final String url;
  private final Locker locker;
  private boolean closed;

  Cluster(@Nullable String store) throws IOException {
    this(store, "file:");
  }

  /**
   * Opens the store here first, so that a wrong URL is one error rather than three. Without one, it
   * uses a temporary folder under the scheme.
   */
  Cluster(@Nullable String store, String scheme) throws IOException {
    usersStore = store != null;
    folder = Files.createTempDirectory("soloist-demo-");
    url = store == null ? scheme + folder.resolve("locks").toUri().getRawPath() : store.strip();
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

  LockAdmin admin() {
    return locker.admin();
  }

  void start(SchedulerKind scheduler) throws IOException, InterruptedException {
    for (String name : NAMES) {
      Skew skew = Skew.of(scheduler, SKEW.multipliedBy(replicas.size()));
      launch(name, skew, ReplicaMain.class, scheduler.name(), job, folder.toString());
    }
    // On standard input, since other users can read a command line.
    tellAll(url);
  }

  /** Starts the jobs that the dashboard shows. In a store of the user's, none takes a real name. */
  void startShop() throws IOException, InterruptedException {
    String prefix = usersStore ? job + "." : "";
    for (long lead : List.of(0, 300, -2500)) {
      Skew skew = Skew.of(SchedulerKind.SPRING, Duration.ofMillis(lead));
      launch("web-" + (replicas.size() + 1), skew, ShopMain.class, prefix);
    }
    tellAll(url);
    ShopMain.leaveWorkUndone(url, prefix);
  }

  private synchronized void launch(String name, Skew skew, Class<?> main, String... arguments)
      throws IOException {
    if (!closed) {
      replicas.add(new Replica(name, skew, folder, main, arguments));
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
    if (usersStore) {
      replicas.stream().map(Replica::stop).toList().forEach(CompletableFuture::join);
    }
    replicas.forEach(Replica::kill);
    try {
      try (locker) {
        if (usersStore) {
          forgetJobs();
        }
      } finally {
        FileSystemUtils.deleteRecursively(folder);
      }
    } catch (IOException | LockException | InterruptedException e) {
      System.err.println("demo: could not clean up after job " + job + ": " + e.getMessage());
    }
  }

  /** Otherwise they would be overdue for a week, and set off the store's alerts. */
  private void forgetJobs() throws IOException, InterruptedException {
    long deadline = System.nanoTime() + HEARTBEAT_EXPIRY.toNanos();
    for (String name :
        admin().registry().map(RegisteredJob::name).filter(n -> n.startsWith(job)).toList()) {
      while (!admin().forget(name)) {
        if (System.nanoTime() - deadline > 0) {
          throw new IOException("a replica still counts as live. Run: soloist forget " + name);
        }
        Thread.sleep(500);
      }
      admin().resume(name);
      admin().reset(name);
    }
  }
}
