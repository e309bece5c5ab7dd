package dev.soloist.demo;

import dev.soloist.demo.Journal.Run;
import java.io.IOException;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/** What the demo does, in order. */
final class Show {
  private static final int UNGUARDED_TICKS = 6;
  private static final int TICKS_BEFORE_KILL = 7;
  private static final int TICKS_AFTER_KILL = 8;

  private final Cluster cluster;
  private final Timeline timeline;

  Show(Cluster cluster, Timeline timeline) {
    this.cluster = cluster;
    this.timeline = timeline;
  }

  Verdict run(boolean oncePerTick) throws IOException, InterruptedException {
    Journal unguarded = cluster.journal(Stage.UNGUARDED);
    long first = cluster.begin(Stage.UNGUARDED);
    timeline.begin("Without Soloist", cluster.replicas());
    watch(unguarded, first, UNGUARDED_TICKS);
    cluster.end();
    Tally without = new Tally(unguarded.runs(), first, UNGUARDED_TICKS);

    Journal guarded = cluster.journal(Stage.GUARDED);
    first = cluster.begin(Stage.GUARDED);
    timeline.begin("With Soloist", cluster.replicas());
    watch(guarded, first, TICKS_BEFORE_KILL);
    Replica winner = winner(guarded.runs());
    winner.kill();
    guarded.killed(winner.name());
    timeline.note("killed " + winner.name() + ", which had won most ticks");
    watch(guarded, first + TICKS_BEFORE_KILL, TICKS_AFTER_KILL);
    cluster.end();

    List<Run> runs = guarded.runs();
    return new Verdict(
        without,
        new Tally(runs, first, TICKS_BEFORE_KILL),
        new Tally(runs, first + TICKS_BEFORE_KILL, TICKS_AFTER_KILL),
        runs,
        oncePerTick);
  }

  private void watch(Journal journal, long first, int ticks)
      throws IOException, InterruptedException {
    for (long tick = first; tick < first + ticks; tick++) {
      Cluster.awaitTick(tick);
      timeline.show(tick, journal.runs());
    }
  }

  private Replica winner(List<Run> runs) {
    return Collections.max(
        cluster.replicas(),
        Comparator.comparingLong(
            replica -> runs.stream().filter(run -> run.replica().equals(replica.name())).count()));
  }
}
