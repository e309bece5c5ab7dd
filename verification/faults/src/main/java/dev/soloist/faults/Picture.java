package dev.soloist.faults;

import static dev.soloist.faults.Terms.REPLICAS;
import static dev.soloist.faults.Terms.SECOND;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Draws a stretch of a run as SVG: faults, holders, runs and violations along one time axis. */
final class Picture {
  private static final int WIDTH = 1200;
  private static final int LEFT = 110;
  private static final int RIGHT = WIDTH - 20;
  private static final int ROW = 20;
  private static final int TRACK = 6;
  private static final String INK = "#24292f";
  private static final String FAINT = "#f3f4f6";
  private static final String AMBER = "#b45309";
  private static final String RED = "#dc2626";
  private static final List<String> COLOURS =
      List.of("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#6b7280");

  private final History history;
  private final long from;
  private final long to;
  private final StringBuilder svg = new StringBuilder();
  private int y = 44;

  private Picture(History history, long from, long to) {
    this.history = history;
    this.from = from;
    this.to = to;
  }

  /** The stretch is on the histories' clock. */
  static String draw(History history, Verdict verdict, long from, long to) {
    return new Picture(history, from, to).draw(verdict);
  }

  private String draw(Verdict verdict) {
    text(10, 24, 15, "start", "Fault run on %s, seed %d".formatted(history.store, history.seed));
    heading("Faults");
    for (int target = 0; target <= Fault.SERVER; target++) {
      faults(target);
    }
    heading(
        "Holders, in their replica's colour. Pale: no longer valid, but not yet told. ×: told of the loss");
    history.tasks.stream()
        .filter(task -> task.kind().isLock() || task.kind() == Task.Kind.LEADER)
        .forEach(t -> holders(t.name()));
    heading("Job runs per second, by replica");
    runs();
    heading("Violations. Amber: counted under a fault that is known to cause it. Red: a failure");
    violations(verdict, "ran twice", Set.of(Promise.ONCE));
    violations(verdict, "missed", Set.of(Promise.NONE_MISSED, Promise.CAUGHT_UP));
    violations(verdict, "overlap", Set.of(Promise.EXCLUSION, Promise.NOTICE));
    violations(verdict, "fencing", Set.of(Promise.TOKENS, Promise.FENCING));
    axis();
    return """
        <svg xmlns="http://www.w3.org/2000/svg" width="%1$d" height="%2$d" viewBox="0 0 %1$d %2$d" \
        font-family="DejaVu Sans, Verdana, sans-serif">
        <rect width="%1$d" height="%2$d" fill="#fff"/>
        %3$s</svg>
        """
        .formatted(WIDTH, y, svg);
  }

  private void faults(int target) {
    lane(target == Fault.SERVER ? "store" : "replica " + target, ROW);
    add(
        "<rect x=\"10\" y=\"%d\" width=\"10\" height=\"10\" fill=\"%s\"/>",
        y + 5, COLOURS.get(target));
    for (Fault fault : history.faults) {
      if (fault.target() == target) {
        bar(fault.start(), fault.end(), y, ROW, COLOURS.get(target), 0.4);
        String label =
            fault.kind() == FaultKind.SKEW || fault.kind() == FaultKind.CLOCK_STEP
                ? String.format(Locale.ROOT, "clock %+d s", fault.amount() / 1000)
                : fault.kind().label();
        if (fault.end() > from && fault.start() < to) {
          text((x(fault.start()) + x(fault.end())) / 2, y + 14, 10, "middle", label);
        }
      }
    }
    y += ROW + 2;
  }

  private void holders(String name) {
    lane(name, REPLICAS * TRACK);
    for (Request holder : history.runs(name)) {
      int top = y + holder.life.replica() * TRACK;
      String colour = COLOURS.get(holder.life.replica());
      if (holder.believedUntil() - Math.max(holder.started, holder.validUntil) > SECOND / 10) {
        bar(holder.started, holder.believedUntil(), top, TRACK, colour, 0.25);
      }
      bar(holder.started, holder.validUntil, top, TRACK, colour, 1);
      if (holder.told >= from && holder.told <= to) {
        text(x(holder.told), top + TRACK + 1, 13, "middle", "×");
      }
    }
    y += REPLICAS * TRACK + 4;
  }

  private void runs() {
    int height = 60;
    int[][] counts = new int[(int) ((to - from) / SECOND) + 1][REPLICAS];
    for (String name : history.names()) {
      for (Request run : history.runs(name)) {
        if (run.firing != 0 && run.started >= from && run.started < to) {
          counts[(int) ((run.started - from) / SECOND)][run.life.replica()]++;
        }
      }
    }
    int most = Arrays.stream(counts).mapToInt(c -> Arrays.stream(c).sum()).max().orElseThrow();
    lane("0 to " + most, height);
    for (int second = 0; second < counts.length; second++) {
      double top = y + height;
      long start = from + second * SECOND;
      for (int replica = 0; replica < REPLICAS; replica++) {
        double part = (double) counts[second][replica] * height / Math.max(1, most);
        top -= part;
        bar(start, start + SECOND * 9 / 10, top, part, COLOURS.get(replica), 1);
      }
    }
    y += height + 2;
  }

  private void violations(Verdict verdict, String label, Set<Promise> promises) {
    lane(label, 14);
    for (boolean excused : List.of(true, false)) {
      verdict.violations().stream()
          .filter(v -> promises.contains(v.promise()) && v.limit().isPresent() == excused)
          .filter(v -> v.time() >= from && v.time() <= to)
          .map(v -> Math.round(x(v.time())))
          .distinct()
          .forEach(
              x ->
                  add(
                      "<rect x=\"%d\" y=\"%d\" width=\"2\" height=\"14\" fill=\"%s\"/>",
                      x, y, excused ? AMBER : RED));
    }
    y += 16;
  }

  private void axis() {
    long step = SECOND * Math.max(1, (to - from) / SECOND / 60 * 5);
    for (long time = from; time <= to; time += step) {
      add("<rect x=\"%.1f\" y=\"%d\" width=\"1\" height=\"5\" fill=\"%s\"/>", x(time), y, INK);
      text(x(time), y + 18, 10, "middle", (time - history.start) / SECOND + " s");
    }
    y += 28;
  }

  private void heading(String heading) {
    text(LEFT, y + 14, 12, "start", heading);
    y += 22;
  }

  private void lane(String label, int height) {
    bar(from, to, y, height, FAINT, 1);
    text(LEFT - 8, y + height / 2.0 + 4, 11, "end", label);
  }

  private void bar(long start, long end, double top, double height, String fill, double opacity) {
    if (end >= Math.max(from, start) && start < to && height > 0) {
      add(
          "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"%s/>",
          x(start),
          top,
          Math.max(0.6, x(end) - x(start)),
          height,
          fill,
          opacity < 1 ? " opacity=\"" + opacity + "\"" : "");
    }
  }

  private void text(double x, double baseline, int size, String anchor, String text) {
    add(
        "<text x=\"%.1f\" y=\"%.1f\" font-size=\"%d\" text-anchor=\"%s\" fill=\"%s\">%s</text>",
        x, baseline, size, anchor, INK, text);
  }

  @SuppressWarnings("AnnotateFormatMethod") // Its annotation is not on the class path.
  private void add(String format, Object... values) {
    svg.append(String.format(Locale.ROOT, format, values)).append('\n');
  }

  private double x(long time) {
    return LEFT
        + (double) (Math.max(from, Math.min(to, time)) - from) * (RIGHT - LEFT) / (to - from);
  }
}
