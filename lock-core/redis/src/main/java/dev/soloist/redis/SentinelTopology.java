package dev.soloist.redis;

import dev.soloist.LockStoreException;
import dev.soloist.spi.Settings;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Protocol.Command;
import redis.clients.jedis.util.IOUtils;

/**
 * Asks a sentinel for the primary before any call whose last answer is a second old. Unlike a
 * subscription, that needs no thread, one connection, and cannot miss a failover.
 */
final class SentinelTopology implements Topology {
  private static final Duration MAX_AGE = Duration.ofSeconds(1);

  private final String master;
  private final Dialer dataNodes;
  private final RedisOptions options;
  private final Deque<Node> sentinels = new ConcurrentLinkedDeque<>();
  private final Discovery<Node> discovery;
  private @Nullable HostAndPort address;
  private @Nullable Node current;
  private boolean closed;

  SentinelTopology(
      String master,
      List<HostAndPort> addresses,
      Dialer toSentinels,
      Dialer dataNodes,
      RedisOptions options) {
    this.master = master;
    this.dataNodes = dataNodes;
    this.options = options;
    Duration each = options.timeout().dividedBy(addresses.size());
    for (HostAndPort sentinel : addresses) {
      sentinels.add(
          new Node("Redis Sentinel at " + sentinel, toSentinels.to(sentinel, each), 1, each));
    }
    discovery =
        new Discovery<>(
            () -> follow(Discovery.firstAnswer(sentinels, this::ask)), MAX_AGE, options.timeout());
  }

  @Override
  public Node primary(int slot) {
    return discovery.get();
  }

  @Override
  public void suspect(Node node) {
    discovery.refresh();
  }

  private HostAndPort ask(Node sentinel) {
    return sentinel.use(
        link -> {
          if (link.ask(Command.SENTINEL, "GET-MASTER-ADDR-BY-NAME", master)
              instanceof List<?> parts) {
            return new HostAndPort(
                Records.text(parts.get(0)), Integer.parseInt(Records.text(parts.get(1))));
          }
          link.abort();
          throw LockStoreException.refused(
              sentinel
                  + " knows no master named "
                  + Settings.quote(master)
                  + ". Check the URL's path against SENTINEL MASTERS.",
              null);
        });
  }

  private synchronized Node follow(HostAndPort named) {
    if (closed) {
      throw Errors.closed();
    }
    if (current == null || !named.equals(address)) {
      IOUtils.closeQuietly(current);
      address = named;
      // One connection each goes to renewals, hints and the sentinel.
      current =
          new Node(
              "Redis at " + named,
              dataNodes.to(named, options.timeout()),
              options.connections() - 3,
              options.timeout());
    }
    return current;
  }

  @Override
  public synchronized void close() {
    closed = true;
    sentinels.forEach(Node::close);
    IOUtils.closeQuietly(current);
  }
}
