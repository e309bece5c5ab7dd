package dev.soloist.simulation.cluster;

import dev.soloist.Locker;
import dev.soloist.simulation.cluster.Link.Trouble;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** The processes that share the store. */
final class Cluster {
  private final World world;
  private final Server server;
  private final Workload workload;
  private final List<Replica> replicas = new ArrayList<>();
  private final List<Link> links = new ArrayList<>();
  private final List<Trouble> troublesOfAll = new ArrayList<>();

  Cluster(World world, Server server, Workload workload) {
    this.world = world;
    this.server = server;
    this.workload = workload;
  }

  void startReplica() {
    replicas.add(start("r" + (replicas.size() + 1), workload::start));
  }

  Replica start(String name, Consumer<Locker> application) {
    Replica process = new Replica(world, server, name, application);
    process.link.troubles.addAll(troublesOfAll);
    links.add(process.link);
    return process;
  }

  /** Returns the replicas that run the workload and are not stopping. */
  List<Replica> up() {
    return replicas.stream().filter(Replica::isUp).toList();
  }

  void addTrouble(Trouble trouble) {
    troublesOfAll.add(trouble);
    links.forEach(link -> link.troubles.add(trouble));
  }

  void removeTrouble(Trouble trouble) {
    troublesOfAll.remove(trouble);
    links.forEach(link -> link.troubles.remove(trouble));
  }
}
