package dev.soloist.demo;

import dev.soloist.demo.Journal.Run;
import java.io.PrintWriter;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;

/** One line per tick, for a pipe or a log. */
final class PlainTimeline implements Timeline {
  private final PrintWriter out;
  private List<Replica> replicas = List.of();
  private int shown;
  private int runsSeen;

  PlainTimeline(PrintWriter out) {
    this.out = out;
  }

  @Override
  public void begin(String title, List<Replica> replicas) {
    this.replicas = replicas;
    shown = 0;
    runsSeen = 0;
    out.println();
    out.println(title);
    row("tick", Replica::label, "runs");
  }

  @Override
  public void show(long tick, List<Run> runs) {
    showLateRuns(tick, runs);
    List<Run> now = new Tally(runs, tick, 1).runs();
    String tokens =
        now.stream()
            .filter(run -> run.token() > 0)
            .map(run -> "  token " + run.token())
            .collect(Collectors.joining());
    row(
        String.valueOf(++shown),
        replica ->
            now.stream()
                .filter(run -> run.replica().equals(replica.name()))
                .map(run -> run.threw() ? "threw" : "ran")
                .findFirst()
                .orElse(replica.wasKilled() ? "dead" : "."),
        now.size() + tokens + (now.stream().anyMatch(Run::overlapping) ? "  overlap" : ""));
  }

  /** Names the new runs of ticks whose lines are already out. */
  private void showLateRuns(long tick, List<Run> runs) {
    long first = tick - shown;
    for (; runsSeen < runs.size(); runsSeen++) {
      Run run = runs.get(runsSeen);
      if (run.tick() >= first && run.tick() < tick) {
        boolean again =
            runs.subList(0, runsSeen).stream()
                .anyMatch(one -> one.tick() == run.tick() && one.threw());
        long number = run.tick() - first + 1;
        note(run.replica() + (again ? " retried tick " + number : " ran tick " + number + " late"));
      }
    }
  }

  @Override
  public void note(String text) {
    out.println("  -- " + text);
  }

  private void row(String first, Function<Replica, String> cell, String last) {
    String cells =
        replicas.stream().map(cell).map("%-12s"::formatted).collect(Collectors.joining());
    out.println("  %4s  %s%s".formatted(first, cells, last));
  }
}
