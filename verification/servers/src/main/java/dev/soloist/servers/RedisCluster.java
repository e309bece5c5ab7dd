package dev.soloist.servers;

import java.util.ArrayList;
import java.util.List;

/** A Redis Cluster of three primaries, without replicas. */
public final class RedisCluster extends ServerGroup<RedisServer> {
  private final RedisServer.Builder settings;

  private RedisCluster(RedisServer.Builder settings) {
    this.settings = settings.copy().config("cluster-enabled", "yes");
  }

  /** Starts a cluster and waits until it serves every slot. */
  public static RedisCluster launch() {
    return launch(RedisServer.builder());
  }

  /** Starts a cluster whose nodes have these settings. */
  public static RedisCluster launch(RedisServer.Builder nodes) {
    return launched(new RedisCluster(nodes));
  }

  @Override
  public String url() {
    return "redis-cluster://" + members().get(0).userInfo() + addresses(members());
  }

  /** Runs {@code redis-cli}, following redirections to the node that owns the key. */
  public String cli(String... arguments) {
    List<String> all = new ArrayList<>(List.of("-c"));
    all.addAll(List.of(arguments));
    return members().get(0).cli(all.toArray(String[]::new));
  }

  @Override
  void form() {
    List<String> create = new ArrayList<>(List.of("--cluster", "create"));
    for (int i = 0; i < 3; i++) {
      create.add(add(settings.launch()).address());
    }
    create.add("--cluster-yes");
    members().get(0).cli(create.toArray(String[]::new));
  }

  @Override
  boolean isReady() {
    return members().stream()
        .allMatch(node -> node.cli("CLUSTER", "INFO").contains("cluster_state:ok"));
  }
}
