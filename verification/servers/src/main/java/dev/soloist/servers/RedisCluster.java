package dev.soloist.servers;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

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

  /**
   * Starts one node that serves every slot. Like a sharded database behind a proxy, it has one
   * address, redirects nobody, and refuses a script whose keys are in different slots.
   */
  public static RedisServer launchOneNode() {
    RedisServer node = RedisServer.builder().config("cluster-enabled", "yes").launch();
    try {
      Stream<String> slots = IntStream.range(0, 16_384).mapToObj(Integer::toString);
      node.cli(Stream.concat(Stream.of("CLUSTER", "ADDSLOTS"), slots).toArray(String[]::new));
      Wait.until(() -> servesSlots(node), () -> node + " serves no slots:\n" + node.log());
      return node;
    } catch (RuntimeException e) {
      node.close();
      throw e;
    }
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
    return members().stream().allMatch(RedisCluster::servesSlots);
  }

  private static boolean servesSlots(RedisServer node) {
    return node.cli("CLUSTER", "INFO").contains("cluster_state:ok");
  }
}
