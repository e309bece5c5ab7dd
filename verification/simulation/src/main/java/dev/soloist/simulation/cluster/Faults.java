package dev.soloist.simulation.cluster;

import static dev.soloist.simulation.cluster.World.seconds;

import dev.soloist.simulation.Defect;
import dev.soloist.simulation.Report;
import dev.soloist.simulation.check.Evidence;
import dev.soloist.simulation.check.Span;
import dev.soloist.simulation.cluster.Link.Mishap;
import dev.soloist.simulation.cluster.Link.Trouble;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;

/** Injects faults, which may overlap, and ends each after a while. */
final class Faults {
  private enum Kind {
    CRASH,
    SHUTDOWN,
    RESTART_OF_ALL,
    FREEZE,
    CLOCK_SKEW,
    PARTITION,
    STORE_OUTAGE,
    LOST_MESSAGES,
    LATE_MESSAGES,
    REPEATED_MESSAGES,
    MIXED_MESSAGES
  }

  private static final List<Mishap> LOST = List.of(Mishap.REQUEST_LOST, Mishap.REPLY_LOST);
  private static final List<Mishap> LATE = List.of(Mishap.REQUEST_LATE, Mishap.REPLY_LATE);

  private final World world;
  private final Cluster cluster;
  private final List<Kind> kinds;

  Faults(World world, Cluster cluster, Defect defect) {
    // Only a skew can show that one.
    this.kinds =
        defect == Defect.OWN_CLOCK_TRUSTED ? List.of(Kind.CLOCK_SKEW) : List.of(Kind.values());
    this.world = world;
    this.cluster = cluster;
  }

  /** Half of the faults strike between a write and its reply, which chance would seldom hit. */
  void inject() {
    List<Replica> up = cluster.up();
    if (up.isEmpty()) {
      world.after(seconds(1), this::inject);
      return;
    }
    Replica replica = world.anyOf(up);
    Kind kind = world.anyOf(kinds);
    boolean[] struck = {false};
    Runnable once =
        () -> {
          if (!struck[0]) {
            struck[0] = true;
            strike(kind, replica);
          }
        };
    if (world.oneIn(2)) {
      replica.link.atNextWrite.add(once);
    }
    world.after(world.between(0, 5), once);
  }

  private void strike(Kind kind, Replica replica) {
    if (!replica.isUp()) {
      inject();
      return;
    }
    long length = world.between(0.1, world.oneIn(3) ? 25 : 8);
    world.report().count(Report.FAULTS, kind.name().toLowerCase(Locale.ROOT).replace('_', ' '));
    world.log("fault", () -> kind + " at " + replica.node + " for " + length / 1_000_000 + " ms");
    switch (kind) {
      case CRASH -> restart(replica, Replica::kill, length);
      case SHUTDOWN -> restart(replica, Replica::stop, length);
      case RESTART_OF_ALL -> {
        Consumer<Replica> how = world.oneIn(2) ? Replica::stop : Replica::kill;
        cluster.up().forEach(each -> restart(each, how, length + world.between(0, 2)));
      }
      case FREEZE -> {
        replica.node.freeze(length);
        note(replica.node, length);
      }
      case CLOCK_SKEW -> {
        int most = world.anyOf(List.of(1, 10, 90, 900));
        long skew = world.between(-most, most);
        world.log("fault", () -> "by " + skew / 1_000_000 + " ms");
        replica.node.setSkew(skew);
        world.after(length, () -> replica.node.setSkew(0));
        // A timer that was set by the wrong clock is corrected within a minute.
        note(replica.node, length + Math.min(Math.abs(skew), seconds(60)));
      }
      case PARTITION -> disturb(replica, cut(), length);
      case STORE_OUTAGE -> {
        Trouble cut = cut();
        cluster.addTrouble(cut);
        world.after(length, () -> cluster.removeTrouble(cut));
        note(Evidence.EVERY_NODE, length);
      }
      case LOST_MESSAGES -> disturb(replica, new Trouble(LOST, 2), length);
      case LATE_MESSAGES -> disturb(replica, new Trouble(LATE, 2), length);
      case REPEATED_MESSAGES ->
          disturb(replica, new Trouble(List.of(Mishap.REQUEST_REPEATED), 1), length);
      case MIXED_MESSAGES -> disturb(replica, new Trouble(List.of(Mishap.values()), 2), length);
    }
  }

  private Trouble cut() {
    return new Trouble(List.of(world.oneIn(2) ? Mishap.REFUSED : Mishap.REQUEST_LOST), 1);
  }

  private void disturb(Replica replica, Trouble trouble, long length) {
    replica.link.troubles.add(trouble);
    world.after(length, () -> replica.link.troubles.remove(trouble));
    note(replica.node, length + seconds(Link.LATEST));
  }

  private void restart(Replica replica, Consumer<Replica> how, long downtime) {
    how.accept(replica);
    world.after(downtime, cluster::startReplica);
    note(replica.node, downtime);
  }

  private void note(Object node, long length) {
    Span span = new Span(world.now());
    span.end(world.now().plusNanos(length));
    world.evidence().addFault(node.toString(), span);
  }
}
