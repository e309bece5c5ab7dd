package dev.soloist.dashboard;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import dev.soloist.JobTask;
import dev.soloist.Lease;
import dev.soloist.Locker;
import dev.soloist.jobs.Schedule;
import dev.soloist.jobs.ScheduledJob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.concurrent.Executors;

/** A replica in a JVM of its own, which notes each run in a folder and ends with its input. */
final class ReplicaMain {
  static final String ODD_NAME = "<img src=x id=injected> & \"ü\"/../%2F?a=1#+" + "x".repeat(90);
  static final String ODD_MESSAGE = "</pre><script id=injected>document.title='x'</script>";

  /** While the folder has this file, a run of the job "reports" goes on. */
  static final String HOLD = "hold";

  private ReplicaMain() {}

  static Process start(String url, String name, Duration lead, Path folder, LocalTime reports)
      throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            ReplicaMain.class.getName(),
            url,
            name,
            lead.toString(),
            folder.toString(),
            reports.toString());
    builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
    return builder.redirectErrorStream(true).redirectOutput(folder.resolve(name).toFile()).start();
  }

  /** Returns the firing of each run of the job so far, in order. */
  static List<Instant> runs(Path folder, String job) throws IOException {
    Path journal = folder.resolve(job + ".runs");
    return Files.exists(journal)
        ? Files.readAllLines(journal).stream().map(Instant::parse).toList()
        : List.of();
  }

  public static void main(String[] args) throws IOException {
    Path folder = Path.of(args[3]);
    Locker locker =
        Locker.builder(args[0])
            .nodeName(args[1])
            .clock(Clock.offset(Clock.systemUTC(), Duration.parse(args[2])))
            .build();
    Schedule daily = Schedule.daily(LocalTime.parse(args[4]), ZoneOffset.UTC);
    schedule(
        locker,
        "billing",
        Schedule.fixedRate(Duration.ofSeconds(2)),
        lease -> {
          if (note(folder, "billing", lease) == 1) {
            throw new IOException("The gateway did not answer");
          }
        });
    schedule(
        locker,
        "reports",
        daily,
        lease -> {
          note(folder, "reports", lease);
          while (Files.exists(folder.resolve(HOLD))) {
            Thread.sleep(20);
          }
        });
    schedule(locker, "archive", daily, lease -> note(folder, "archive", lease));
    schedule(
        locker,
        ODD_NAME,
        daily,
        lease -> {
          throw new IllegalStateException(ODD_MESSAGE);
        });
    locker.election("relay").start();
    System.in.readAllBytes();
    System.exit(0);
  }

  private static void schedule(Locker locker, String name, Schedule schedule, JobTask<?> task) {
    locker.jobs().schedule(ScheduledJob.of(name, schedule), Executors.newCachedThreadPool(), task);
  }

  /** Returns how often the firing has now run. */
  private static long note(Path folder, String job, Lease lease) throws IOException {
    Instant firing = lease.firing().orElseThrow();
    Files.writeString(folder.resolve(job + ".runs"), firing + "\n", CREATE, APPEND);
    return runs(folder, job).stream().filter(firing::equals).count();
  }
}
