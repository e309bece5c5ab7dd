package dev.soloist.servers;

import java.util.List;

/** A Redis primary, its replica, and three sentinels with a quorum of two. */
public final class RedisSentinel extends ServerGroup<RedisServer> {
  /** The name under which the sentinels know the primary. */
  public static final String MASTER_NAME = "soloist";

  private final RedisServer.Builder settings;

  private RedisSentinel(RedisServer.Builder settings) {
    this.settings = settings.copy().config("repl-diskless-sync-delay", "0");
  }

  /** Starts the group and waits until it is able to fail over. */
  public static RedisSentinel launch() {
    return launch(RedisServer.builder());
  }

  /** Starts a group whose data nodes have these settings. Sentinels ask for no password. */
  public static RedisSentinel launch(RedisServer.Builder dataNodes) {
    return launched(new RedisSentinel(dataNodes));
  }

  @Override
  public int port() {
    return sentinels().get(0).port();
  }

  @Override
  public String url() {
    String userInfo = dataNodes().get(0).userInfo();
    return "redis-sentinel://" + userInfo + addresses(sentinels()) + "/" + MASTER_NAME;
  }

  /** Returns the three sentinels. */
  public List<RedisServer> sentinels() {
    return members().subList(2, 5);
  }

  /** Returns the data node that the first running sentinel calls the primary. */
  public RedisServer primary() {
    return primaryAccordingTo(runningSentinels().get(0));
  }

  /** Returns the other data node. */
  public RedisServer replica() {
    return otherThan(primary());
  }

  /**
   * Promotes the replica, and returns it once every running sentinel agrees. The old primary, if it
   * runs, is a replica by then. To have the sentinels act alone, use {@link #crashPrimary}.
   */
  public RedisServer failover() {
    RedisServer old = primary();
    RedisServer next = otherThan(old);
    RedisServer sentinel = runningSentinels().get(0);
    // Refused for as long as the sentinel has no fresh report of a good replica.
    Wait.until(
        () -> sentinel.cli("SENTINEL", "FAILOVER", MASTER_NAME).equals("OK"),
        () -> "the sentinel still refuses to fail over." + logs());
    awaitPrimary(next);
    if (old.isAwake()) {
      // The sentinels would do this too, but leave two primaries for some ten seconds first.
      old.cli("REPLICAOF", next.host(), "" + next.port());
      old.cli("CLIENT", "KILL", "TYPE", "normal");
      old.cli("CLIENT", "KILL", "TYPE", "pubsub");
      awaitInSync(old);
    }
    return next;
  }

  /** Kills the primary, and returns the new one once the sentinels have promoted it. */
  public RedisServer crashPrimary() {
    RedisServer old = primary();
    old.kill();
    awaitPrimary(otherThan(old));
    return otherThan(old);
  }

  @Override
  void form() {
    RedisServer primary = add(settings.launch());
    // A sentinel asks for the list of replicas at once, and then only every ten seconds.
    awaitInSync(
        add(settings.copy().config("replicaof", primary.host(), "" + primary.port()).launch()));
    for (int i = 0; i < 3; i++) {
      add(
          settings
              .sentinelOf(MASTER_NAME, primary)
              .config("sentinel", "down-after-milliseconds", MASTER_NAME, "5000")
              .config("sentinel", "failover-timeout", MASTER_NAME, "10000")
              .launch());
    }
  }

  @Override
  boolean isReady() {
    return sentinels().stream()
            .allMatch(
                s -> s.cli("INFO", "sentinel").matches("(?s).*status=ok.*slaves=1,sentinels=3.*"))
        && isInSync(replica());
  }

  private void awaitPrimary(RedisServer node) {
    Wait.until(
        () -> runningSentinels().stream().allMatch(s -> primaryAccordingTo(s).equals(node)),
        () -> node + " has not become the primary." + logs());
  }

  private void awaitInSync(RedisServer replica) {
    Wait.until(() -> isInSync(replica), () -> replica + " does not replicate." + logs());
  }

  private static boolean isInSync(RedisServer replica) {
    return replica.cli("INFO", "replication").contains("master_link_status:up");
  }

  private RedisServer primaryAccordingTo(RedisServer sentinel) {
    String address = sentinel.cli("SENTINEL", "GET-MASTER-ADDR-BY-NAME", MASTER_NAME);
    return dataNodes().stream()
        .filter(node -> address.endsWith("\n" + node.port()))
        .findFirst()
        .orElseThrow(() -> new IllegalStateException(sentinel + " names a stranger: " + address));
  }

  private List<RedisServer> runningSentinels() {
    List<RedisServer> running = sentinels().stream().filter(RedisServer::isAwake).toList();
    if (running.isEmpty()) {
      throw new IllegalStateException("No sentinel is running; start one first");
    }
    return running;
  }

  private RedisServer otherThan(RedisServer node) {
    return dataNodes().get(1 - dataNodes().indexOf(node));
  }

  private List<RedisServer> dataNodes() {
    return members().subList(0, 2);
  }
}
