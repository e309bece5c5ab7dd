package dev.soloist.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.soloist.Firing;
import dev.soloist.JobOptions;
import dev.soloist.JobRun;
import dev.soloist.SkipReason;
import dev.soloist.bench.CountedReplica.Call;
import dev.soloist.jobs.CatchUp;
import dev.soloist.jobs.HistoryEntry;
import dev.soloist.jobs.JobRegistration;
import dev.soloist.jobs.Schedule;
import dev.soloist.jobs.ScheduledJob;
import dev.soloist.spi.RecordStore;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Predicate;

/** What registered jobs cost the store, in calls and bytes. No figure is a speed. */
final class RegisteredJobs {
  private static final Duration PERIOD = Duration.ofSeconds(2);
  private static final int FIRINGS = 20;
  private static final int IDLE_JOBS = 1000;
  private static final Duration IDLE_TIME = Duration.ofSeconds(45);
  private static final List<Integer> STAGES = List.of(150, 300, 600);
  private static final Duration PATIENCE = Duration.ofMinutes(5);

  private static final Variant DEFAULT = new Variant("default", JobOptions.defaults());
  private static final Variant NO_HISTORY =
      new Variant("history=false", JobOptions.defaults().withHistory(false));
  private static final Variant CATCH_UP =
      new Variant("catchUp=all", JobOptions.defaults().withCatchUp(CatchUp.ALL));

  private record Variant(String name, JobOptions options) {}

  private interface Measurement<V> {
    String cells(String url, V variant) throws Exception;
  }

  private RegisteredJobs() {}

  static void report(Resources open) throws Exception {
    List<Target> targets = Target.all(open);
    Table.begin(
        "Store calls per firing of a registered job",
        "",
        "Winner, before the job starts",
        "Winner, in all",
        "Loser, until it skips",
        "Loser, in all",
        "Loser's writes");
    rows(targets, List.of(DEFAULT, NO_HISTORY, CATCH_UP), RegisteredJobs::firings);
    Table.begin(
        "An idle replica with 1,000 jobs", "", "Calls to register each", "Calls/s", "Writes/s");
    rows(targets, List.of(DEFAULT, CATCH_UP), RegisteredJobs::idle);
    Table.begin("Stored bytes of one job (records)", "", "150 runs", "300 runs", "600 runs");
    rows(targets, List.of(false, true), RegisteredJobs::growth);
  }

  /** The rows of a table are measured side by side, since they mostly wait. */
  private static <V> void rows(List<Target> targets, List<V> variants, Measurement<V> measurement)
      throws Exception {
    List<Callable<String>> rows = new ArrayList<>();
    for (Target target : targets) {
      for (V variant : variants) {
        rows.add(() -> target.name() + ", " + measurement.cells(target.url(), variant));
      }
    }
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      for (Future<String> row : threads.invokeAll(rows)) {
        Table.row("%s", row.get());
      }
    } finally {
      threads.shutdown();
    }
  }

  /** The loser comes to each firing while the winner runs it, as in a race. */
  private static String firings(String url, Variant variant) throws Exception {
    Schedule schedule = Schedule.fixedRate(PERIOD);
    try (CountedReplica winner = new CountedReplica(url);
        CountedReplica loser = new CountedReplica(url)) {
      ScheduledJob job = ScheduledJob.of(variant.name(), schedule, variant.options());
      // The first registration waits for the store, which should not cost this job a firing.
      ScheduledJob first = ScheduledJob.of("first", Schedule.unpredictable("never"));
      register(winner, first);
      register(loser, first);
      Instant time = schedule.next(Instant.now().plusSeconds(10)).orElseThrow();
      JobRegistration wins = register(winner, job.withStart(time.minusSeconds(1)));
      JobRegistration loses = register(loser, job.withStart(time.minusSeconds(1)));
      sleepUntil(time.minus(PERIOD.dividedBy(4)));
      int winnerFrom = winner.calls().size();
      int loserFrom = loser.calls().size();
      long beforeStart = 0;
      Thread firingThread = Thread.currentThread();
      Predicate<Call> inline = call -> call.thread().equals(firingThread);
      for (int i = 0; i < FIRINGS; i++, time = time.plus(PERIOD)) {
        sleepUntil(time);
        Firing firing = schedule.firing(time);
        int from = winner.calls().size();
        JobRun run = granted(wins.begin(firing));
        beforeStart += count(winner.callsAfter(from), inline);
        run.execute(
            lease -> {
              SkipReason why =
                  loses.begin(firing).skipped().orElseThrow().skipReason().orElseThrow();
              if (why != SkipReason.ALREADY_RUN) {
                throw new IllegalStateException("The loser skipped as " + why);
              }
            });
      }
      sleepUntil(time.minus(PERIOD.dividedBy(4)));
      List<Call> won = withoutPolls(winner.callsAfter(winnerFrom));
      List<Call> lost = withoutPolls(loser.callsAfter(loserFrom));
      return cells(
          variant.name(),
          beforeStart / (double) FIRINGS,
          won.size() / (double) FIRINGS,
          count(lost, inline) / (double) FIRINGS,
          lost.size() / (double) FIRINGS,
          count(lost, Call::isWrite) / (double) FIRINGS);
    }
  }

  private static String idle(String url, Variant variant) throws Exception {
    Schedule daily = Schedule.daily(LocalTime.now(ZoneOffset.UTC).plusHours(12), ZoneOffset.UTC);
    try (CountedReplica replica = new CountedReplica(url)) {
      for (int i = 0; i < IDLE_JOBS; i++) {
        register(replica, ScheduledJob.of(variant.name() + i, daily, variant.options()));
      }
      await(() -> count(withoutPolls(replica.calls()), Call::isWrite) >= IDLE_JOBS);
      // The first heartbeats come faster.
      sleepUntil(Instant.now().plusSeconds(10));
      List<Call> atStart = replica.calls();
      Instant from = Instant.now();
      sleepUntil(from.plus(IDLE_TIME));
      List<Call> calls = replica.callsAfter(atStart.size());
      double seconds = Duration.between(from, Instant.now()).toMillis() / 1000.0;
      return cells(
          variant.name(),
          withoutPolls(atStart).size() / (double) IDLE_JOBS,
          calls.size() / seconds,
          count(calls, Call::isWrite) / seconds);
    }
  }

  /** Runs past firings of a job, as a scheduler that is late would. */
  private static String growth(String url, boolean withFailures) throws Exception {
    String name = withFailures ? "flaky" : "sound";
    Schedule schedule = Schedule.fixedRate(Duration.ofHours(1));
    Instant time = Instant.now().minus(Duration.ofDays(30));
    List<String> cells = new ArrayList<>();
    cells.add(withFailures ? "every fourth run fails" : "no run fails");
    try (CountedReplica replica = new CountedReplica(url)) {
      JobRegistration job = register(replica, ScheduledJob.of(name, schedule).withStart(time));
      for (int runs = 1; runs <= Collections.max(STAGES); runs++) {
        time = schedule.next(time).orElseThrow();
        JobRun run = granted(job.begin(schedule.firing(time)));
        long token = run.lease().token();
        run.finish(withFailures && runs % 4 == 0 ? new IllegalStateException("declined") : null);
        // A batch of entries stays in the job's record until the next write moves it to a page.
        if (STAGES.contains(runs) || STAGES.contains(runs + 1)) {
          await(() -> lastToken(replica, name) == token);
        }
        if (STAGES.contains(runs)) {
          cells.add(stored(replica.records, name));
        }
      }
    }
    return String.join(" | ", cells);
  }

  private static long lastToken(CountedReplica replica, String job) {
    HistoryEntry last = replica.locker.admin().history(job).findFirst().orElse(null);
    return last instanceof HistoryEntry.Attempt run && run.endedAt().isPresent() ? run.token() : 0;
  }

  /** Sums the keys and values of all records whose key names the job. */
  private static String stored(RecordStore records, String job) {
    List<RecordStore.Entry> found = new ArrayList<>();
    String cursor = null;
    do {
      RecordStore.Page page = records.scan("", cursor, 200);
      page.entries().stream().filter(entry -> entry.key().contains(job)).forEach(found::add);
      cursor = page.next();
    } while (cursor != null);
    List<String> texts = found.stream().map(one -> one.key() + one.value()).distinct().toList();
    int bytes = String.join("", texts).getBytes(UTF_8).length;
    return String.format(Locale.ROOT, "%,d (%d)", bytes, texts.size());
  }

  /** This class is the scheduler, and delivers each firing itself. */
  private static JobRegistration register(CountedReplica replica, ScheduledJob job) {
    return replica.locker.jobs().register(job, launched -> {});
  }

  private static JobRun granted(JobRun run) {
    if (run.skipped().isPresent()) {
      throw new IllegalStateException("A firing was " + run.skipped().get());
    }
    return run;
  }

  private static List<Call> withoutPolls(List<Call> calls) {
    return calls.stream().filter(call -> !call.isPoll()).toList();
  }

  private static long count(List<Call> calls, Predicate<Call> which) {
    return calls.stream().filter(which).count();
  }

  private static String cells(String name, double... figures) {
    return Arrays.stream(figures)
        .mapToObj(figure -> String.format(Locale.ROOT, "%.2f", figure))
        .collect(joining(" | ", name + " | ", ""));
  }

  private static void await(Callable<Boolean> condition) throws Exception {
    Instant deadline = Instant.now().plus(PATIENCE);
    while (!condition.call()) {
      if (Instant.now().isAfter(deadline)) {
        throw new IllegalStateException("The jobs' records were not written in " + PATIENCE);
      }
      Thread.sleep(200);
    }
  }

  private static void sleepUntil(Instant time) throws InterruptedException {
    Thread.sleep(Math.max(0, Duration.between(Instant.now(), time).toMillis() + 1));
  }
}
