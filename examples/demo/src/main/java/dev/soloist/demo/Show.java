package dev.soloist.demo;

import dev.soloist.demo.Journal.Run;
import java.io.IOException;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** What the demo does, in order. */
final class Show {
  private static final int UNGUARDED_TICKS = 6;
  private static final int TICKS_BEFORE_KILL = 7;
  private static final int TICKS_AFTER_KILL = 8;
  private static final int TICKS_BEFORE_OUTAGE = 2;
  private static final int OUTAGE_TICKS = 3;
  private static final int TICKS_AFTER_OUTAGE = 3;
  private static final int TICKS_FOR_RETRY = 4;
  private static final int MOST_EXTRA_TICKS = 30;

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
    MakeUp makeUp = oncePerTick ? makeUp() : null;
    return new Verdict(
        without,
        new Tally(runs, first, TICKS_BEFORE_KILL),
        new Tally(runs, first + TICKS_BEFORE_KILL, TICKS_AFTER_KILL),
        makeUp,
        Stream.concat(runs.stream(), cluster.journal(Stage.MAKING_UP).runs().stream()).toList(),
        oncePerTick);
  }

  /** Shows an outage and a failure, and goes on until both are made up for. */
  MakeUp makeUp() throws IOException, InterruptedException {
    Journal journal = cluster.journal(Stage.MAKING_UP);
    long first = cluster.begin(Stage.MAKING_UP);
    timeline.begin("With catchUp=all and retries=3", cluster.replicas());
    long next = watch(journal, first, TICKS_BEFORE_OUTAGE);

    cluster.end();
    long outage = Cluster.comingTick();
    next = watch(journal, next, outage - next);
    timeline.note("stopped the scheduler on every replica, as in a deploy");
    next = watch(journal, next, OUTAGE_TICKS);
    cluster.begin(Stage.MAKING_UP);
    timeline.note("started them again");
    next = watch(journal, next, TICKS_AFTER_OUTAGE);

    long failure = Cluster.comingTick() + 1;
    journal.orderFailure(failure);
    next = watch(journal, next, failure - next);
    timeline.note("told the job to throw once");
    next = watch(journal, next, TICKS_FOR_RETRY);

    int ticks = (int) (next - first);
    for (int extra = 0; ; extra++) {
      List<Run> runs = journal.runs();
      MakeUp makeUp =
          new MakeUp(
              new Tally(runs, first, ticks),
              new Tally(runs, outage, OUTAGE_TICKS),
              new Tally(runs, failure, 1));
      if (makeUp.faults().isEmpty() || extra == MOST_EXTRA_TICKS) {
        cluster.end();
        return makeUp;
      }
      next = watch(journal, next, 1);
    }
  }

  /** Returns the next tick to show. */
  private long watch(Journal journal, long first, long ticks) throws InterruptedException {
    for (long tick = first; tick < first + ticks; tick++) {
      Cluster.awaitTick(tick);
      timeline.show(tick, journal.runs());
    }
    return first + ticks;
  }

  private Replica winner(List<Run> runs) {
    return Collections.max(
        cluster.replicas(),
        Comparator.comparingLong(
            replica -> runs.stream().filter(run -> run.replica().equals(replica.name())).count()));
  }
}
