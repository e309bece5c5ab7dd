package dev.soloist.servers;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Three etcd members. After losing the quorum, start the cluster rather than one member. */
public final class EtcdCluster extends ServerGroup<EtcdServer> {
  private final EtcdServer.Builder settings;

  private EtcdCluster(EtcdServer.Builder settings) {
    this.settings = settings;
  }

  /** Starts a cluster and waits until it has a leader. */
  public static EtcdCluster launch() {
    return launch(EtcdServer.builder());
  }

  /** Starts a cluster whose members have these settings. */
  public static EtcdCluster launch(EtcdServer.Builder members) {
    return Ports.retryingClashes(() -> launched(new EtcdCluster(members)));
  }

  @Override
  public String url() {
    return members().get(0).urlPrefix() + addresses(members());
  }

  /** Returns the members' endpoints, as etcd's clients take them. */
  public List<String> endpoints() {
    return members().stream().map(EtcdServer::endpoint).toList();
  }

  /** Returns the leader, waiting for an election if need be. */
  public EtcdServer leader() {
    List<EtcdServer> leaders = new ArrayList<>();
    Wait.until(
        () -> {
          leaders.clear();
          leaders.addAll(leaders());
          return leaders.size() == 1;
        },
        () -> "etcd has no leader." + logs());
    return leaders.get(0);
  }

  /** Kills all members, and starts them again on the same ports with the snapshot's data. */
  public void restore(Path snapshot) {
    kill();
    members().forEach(member -> member.replaceData(snapshot));
    start();
  }

  @Override
  void form() {
    Path program = Programs.require("etcd");
    List<Integer> peerPorts = List.of(Ports.free(), Ports.free(), Ports.free());
    peerPorts.forEach(port -> add(new EtcdServer(program, settings, port, peerPorts)));
    start();
    leader().enableAuth();
  }

  @Override
  boolean isReady() {
    return leaders().size() == 1;
  }

  private List<EtcdServer> leaders() {
    return members().stream().filter(EtcdServer::isLeader).toList();
  }
}
