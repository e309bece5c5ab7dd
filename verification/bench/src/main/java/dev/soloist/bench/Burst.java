package dev.soloist.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.soloist.Firing;
import dev.soloist.JobResult;
import dev.soloist.Locker;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.Scanner;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

/** Many jobs that fire in the same second on three replica JVMs. */
final class Burst {
  private static final int JOBS = 10_000;
  private static final int THREADS = 8;

  private Burst() {}

  static void report(Resources open) throws IOException {
    Table.begin(
        "10,000 jobs in one second on three replicas",
        "",
        "First firing",
        "Third firing",
        "Runs per firing",
        "Jobs not run exactly once");
    for (Target target : Target.all(open)) {
      try (Resources replicas = new Resources()) {
        measure(
            target,
            List.of(start(target, replicas), start(target, replicas), start(target, replicas)));
      } catch (Exception e) {
        throw new IOException(target.name() + " failed", e);
      }
    }
  }

  private static Process start(Target target, Resources open) throws IOException {
    Process replica =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                "-Xmx512m",
                "-XX:+UseSerialGC",
                Burst.class.getName(),
                target.url())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    open.onClose(() -> replica.destroyForcibly().waitFor());
    requireNonNull(replica.inputReader(UTF_8).readLine(), "the replica ended");
    return replica;
  }

  private static void measure(Target target, List<Process> replicas) throws IOException {
    List<Double> seconds = new ArrayList<>();
    long total = 0;
    long wrong = 0;
    for (int firing = 0; firing < 3; firing++) {
      long start = System.nanoTime();
      String tick = Instant.now() + "\n";
      for (Process replica : replicas) {
        replica.outputWriter(UTF_8).append(tick).flush();
      }
      int[] runs = new int[JOBS];
      for (Process replica : replicas) {
        new Scanner(requireNonNull(replica.inputReader(UTF_8).readLine(), "the replica ended"))
            .tokens()
            .forEach(job -> runs[Integer.parseInt(job)]++);
      }
      seconds.add((System.nanoTime() - start) / 1e9);
      total += Arrays.stream(runs).sum();
      wrong += Arrays.stream(runs).filter(count -> count != 1).count();
    }
    Table.row(
        "%s | %.1f s | %.1f s | %,d | %d",
        target.name(), seconds.get(0), seconds.get(2), total / 3, wrong);
  }

  /** A replica: for each tick that it reads, it fires every job and prints those that it ran. */
  public static void main(String[] args) throws Exception {
    ExecutorService scheduler = Executors.newFixedThreadPool(THREADS);
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    try (Locker locker = Locker.open(args[0])) {
      System.out.println("ready");
      for (String line = input.readLine(); line != null; line = input.readLine()) {
        Firing firing = Firing.at(Instant.parse(line));
        Queue<String> ran = new ConcurrentLinkedQueue<>();
        List<Callable<JobResult>> jobs = new ArrayList<>();
        IntStream.range(0, JOBS)
            .mapToObj(String::valueOf)
            .forEach(job -> jobs.add(() -> locker.jobs().run(job, firing, lease -> ran.add(job))));
        for (Future<JobResult> job : scheduler.invokeAll(jobs)) {
          job.get();
        }
        System.out.println(String.join(" ", ran));
      }
    } finally {
      scheduler.shutdownNow();
    }
  }
}
