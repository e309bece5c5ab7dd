package dev.soloist.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.soloist.LockOptions;
import dev.soloist.Locker;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.logging.Level;
import java.util.logging.Logger;

/**
 * A replica's JVM. Its input is the store's URL and then, in turn, a {@link Stage} to start and a
 * line that stops it. It confirms each step, and ends with its input, so it cannot outlive the
 * demo.
 */
final class ReplicaMain {
  static final String DONE = "done";

  /** Short, so that the job goes on within the demo if a replica is killed during a run. */
  private static final Duration LEASE = Duration.ofSeconds(4);

  private ReplicaMain() {}

  /** Takes the replica's name, its clock's lead, the scheduler, the job's name and the folder. */
  public static void main(String[] args) {
    System.setProperty("java.util.logging.SimpleFormatter.format", "%4$s %5$s%6$s%n");
    Logger.getLogger("").setLevel(Level.WARNING);
    Clock clock = Clock.offset(Clock.systemUTC(), Duration.parse(args[1]));
    SchedulerKind kind = SchedulerKind.valueOf(args[2]);
    Scheduler scheduler = kind.create();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    try (Locker locker =
        Locker.builder(input.readLine())
            .nodeName(args[0])
            .clock(clock)
            .defaults(LockOptions.defaults().withLease(LEASE))
            .drainTimeout(Duration.ofSeconds(1))
            .build()) {
      Runtime.getRuntime().addShutdownHook(new Thread(locker::close));
      System.out.println(DONE);
      for (String line = input.readLine(); line != null; line = input.readLine()) {
        Stage stage = Stage.valueOf(line);
        Job job =
            new Job(
                args[3],
                stage.options(),
                args[0],
                kind.jobLength(),
                clock,
                stage.journal(Path.of(args[4])));
        try (AutoCloseable running =
            scheduler.start(job, clock, stage == Stage.UNGUARDED ? null : locker)) {
          System.out.println(DONE);
          input.readLine();
        }
        System.out.println(DONE);
      }
    } catch (Exception | LinkageError e) {
      Logger.getLogger(ReplicaMain.class.getName()).log(Level.SEVERE, "The replica failed", e);
    } finally {
      System.exit(0);
    }
  }
}
