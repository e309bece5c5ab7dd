package dev.soloist.demo;

import dev.soloist.demo.Journal.Run;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import picocli.CommandLine.Help.Ansi;

/** One lane per replica, redrawn in place on a terminal. It is under 60 columns wide. */
final class LiveTimeline implements Timeline {
  private static final String CLEAR_LINE_ABOVE = "\033[A\033[2K";
  private static final int MOST_TICKS = 15;

  private final PrintWriter out;
  private final boolean oncePerTick;
  private final List<Long> ticks = new ArrayList<>();
  private final Map<Replica, Long> deadFrom = new HashMap<>();
  private List<Replica> replicas = List.of();
  private String note = "";
  private int linesDrawn;

  LiveTimeline(PrintWriter out, boolean oncePerTick) {
    this.oncePerTick = oncePerTick;
    this.out = out;
  }

  @Override
  public void begin(String title, List<Replica> replicas) {
    this.replicas = replicas;
    ticks.clear();
    note = "";
    linesDrawn = 0;
    out.println();
    out.println(Ansi.ON.string("@|bold " + title + "|@   @|faint # ran  ! threw  x dead|@"));
  }

  @Override
  public void show(long tick, List<Run> runs) {
    ticks.add(tick);
    replicas.stream()
        .filter(Replica::wasKilled)
        .forEach(replica -> deadFrom.putIfAbsent(replica, tick));
    List<String> lines = new ArrayList<>();
    lines.add(lane("tick", each -> "@|faint %2d|@".formatted(ticks.indexOf(each) + 1)));
    replicas.forEach(
        replica -> lines.add(lane(replica.label(), each -> cell(replica, each, runs))));
    lines.add(
        lane(
            "runs",
            each ->
                paint(
                    new Tally(runs, each, 1),
                    "%2d".formatted(new Tally(runs, each, 1).runs().size()))));
    if (!note.isEmpty()) {
      lines.add("  " + note);
    }
    out.println(CLEAR_LINE_ABOVE.repeat(linesDrawn) + Ansi.ON.string(String.join("\n", lines)));
    linesDrawn = lines.size();
  }

  @Override
  public void note(String text) {
    note = text;
  }

  private String lane(String label, Function<Long, String> cell) {
    return "  %-10s".formatted(label)
        + ticks.stream()
            .skip(Math.max(0, ticks.size() - MOST_TICKS))
            .map(cell)
            .collect(Collectors.joining(" ", " ", ""));
  }

  private String cell(Replica replica, long tick, List<Run> runs) {
    Tally tally = new Tally(runs, tick, 1);
    String marks =
        tally.runs().stream()
            .filter(run -> run.replica().equals(replica.name()))
            .map(run -> run.threw() ? "!" : "#")
            .distinct()
            .collect(Collectors.joining());
    if (!marks.isEmpty()) {
      return paint(tally, "%2s".formatted(marks));
    }
    return tick >= deadFrom.getOrDefault(replica, Long.MAX_VALUE) ? " @|faint x|@" : " @|faint .|@";
  }

  private String paint(Tally tick, String text) {
    boolean right = tick.overlaps() == 0 && (!oncePerTick || tick.successes() == 1);
    return "@|bold," + (right ? "green" : "red") + " " + text + "|@";
  }
}
