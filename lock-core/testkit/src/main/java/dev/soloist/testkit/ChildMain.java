package dev.soloist.testkit;

import static dev.soloist.testkit.Timing.LONG;
import static dev.soloist.testkit.Timing.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.soloist.Firing;
import dev.soloist.JobOptions;
import dev.soloist.JobRun;
import dev.soloist.Lease;
import dev.soloist.LockMode;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** A replica in a JVM of its own. It reads a URL and then commands, and ends with its input. */
final class ChildMain {
  static final String REPLY = "soloist-kit-reply ";

  /** What the parent can ask for. Durations are in ISO form. */
  enum Command {
    /** No arguments. Replies once the JVM is ready. */
    READY,
    /** Name, mode, lease and minimum hold. */
    TAKE,
    /** Name. */
    RELEASE,
    /** Name, firing, lease and most attempts. The job never ends. */
    BEGIN_JOB,
    /** Name. Waits for the lock in the background. */
    WAIT,
    /** A folder, the first firing and a number of rounds; see {@link #contend}. */
    CONTEND
  }

  private final Locker locker;
  private final Map<String, Lease> leases = new HashMap<>();

  private ChildMain(Locker locker) {
    this.locker = locker;
  }

  public static void main(String[] args) {
    try (BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8))) {
      ChildMain child = new ChildMain(Locker.open(input.readLine()));
      for (String line = input.readLine(); line != null; line = input.readLine()) {
        System.out.println(REPLY + child.execute(line.split("\t", -1)));
      }
    } catch (Exception | LinkageError e) {
      System.getLogger(ChildMain.class.getName())
          .log(System.Logger.Level.ERROR, "The command failed", e);
    } finally {
      // A client's threads must not keep an orphan alive.
      Runtime.getRuntime().halt(0);
    }
  }

  private long execute(String[] words) throws IOException {
    return switch (Command.valueOf(words[0])) {
      case READY -> locker.withLock("warm-up-" + ProcessHandle.current().pid(), Lease::token);
      case TAKE ->
          take(
              words[1],
              LockMode.parse(words[2]),
              Duration.parse(words[3]),
              Duration.parse(words[4]));
      case RELEASE -> {
        Lease lease = requireNonNull(leases.remove(words[1]));
        lease.close();
        yield lease.token();
      }
      case BEGIN_JOB -> {
        JobOptions options =
            JobOptions.defaults().with("lease", words[3]).with("maxAttempts", words[4]);
        JobRun run =
            locker.jobs().begin(words[1], Firing.at(Instant.parse(words[2])), options, () -> {});
        yield run.skipped().isPresent() ? 0 : run.lease().token();
      }
      case WAIT -> {
        new Thread(
                () ->
                    locker.acquire(
                        words[1],
                        LockOptions.defaults().withLease(Duration.ofSeconds(3)).withWait(LONG)))
            .start();
        yield 0;
      }
      case CONTEND ->
          contend(locker, Path.of(words[1]), Instant.parse(words[2]), Integer.parseInt(words[3]));
    };
  }

  private long take(String name, LockMode mode, Duration lease, Duration minHold) {
    LockOptions options = LockOptions.defaults().withLease(lease).withMinHold(minHold);
    options =
        switch (mode.kind()) {
          case EXCLUSIVE -> options;
          case SHARED -> options.shared();
          case PERMITS -> options.withPermits(mode.limit());
        };
    Optional<Lease> taken = locker.tryAcquire(name, options);
    taken.ifPresent(held -> leases.put(name, held));
    return taken.map(Lease::token).orElse(0L);
  }

  /**
   * Each round adds a token to the file {@code tokens} by reading and rewriting it under a lock,
   * and contends for one firing, whose run adds its number to the file {@code runs}.
   */
  static long contend(Locker locker, Path folder, Instant firstFiring, int rounds)
      throws IOException {
    Path tokens = folder.resolve("tokens");
    for (int round = 0; round < rounds; round++) {
      try (Lease lease = locker.acquire("counter", LockOptions.defaults().withWait(PATIENCE))) {
        Files.writeString(tokens, Files.readString(tokens) + lease.token() + "\n");
      }
      String line = round + "\n";
      locker
          .jobs()
          .run(
              "job",
              Firing.at(firstFiring.plusSeconds(round)),
              JobOptions.defaults().withWait(PATIENCE),
              lease ->
                  Files.writeString(
                      folder.resolve("runs"),
                      line,
                      StandardOpenOption.CREATE,
                      StandardOpenOption.APPEND));
    }
    return rounds;
  }
}
