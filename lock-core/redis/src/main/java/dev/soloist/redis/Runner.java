package dev.soloist.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.soloist.LockStoreException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.IntStream;
import redis.clients.jedis.Protocol.Command;
import redis.clients.jedis.exceptions.JedisAskDataException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisNoScriptException;
import redis.clients.jedis.exceptions.JedisRedirectionException;

/** Runs steps on the right server: loads scripts, follows redirections and waits for replicas. */
final class Runner {
  private static final int MAX_TRIES = 6;
  private static final long MIGRATION_PAUSE_MILLIS = 20;

  private final Topology topology;
  private final RedisOptions options;
  private final Background background;

  Runner(Topology topology, RedisOptions options, Background background) {
    this.topology = topology;
    this.options = options;
    this.background = background;
  }

  /** Returns the script's reply, or throws a {@link LockStoreException}. */
  Object run(Step step) {
    Node node = topology.primary(step.slot());
    return settle(step, node, exchange(node, List.of(step), false).get(0));
  }

  /**
   * Sends steps of one script to one server in one pipeline, and returns their raw replies, each of
   * which must go through {@link #settle}.
   */
  List<Object> pipeline(Node node, List<Step> steps) {
    return steps.isEmpty() ? List.of() : exchange(node, steps, false);
  }

  /** Returns a reply that is no error, after going where a Cluster node sent the step. */
  Object settle(Step step, Node asked, Object firstReply) {
    Node node = asked;
    Object reply = firstReply;
    for (int tries = 1; reply instanceof JedisDataException error; tries++) {
      if (Errors.startsWith(error, "MOVED", "CLUSTERDOWN", "READONLY", "MASTERDOWN")) {
        topology.suspect(node);
      }
      Optional<Node> next = tries < MAX_TRIES ? nextStop(step, error, tries) : Optional.empty();
      if (next.isEmpty()) {
        throw Errors.failed(node.toString(), error);
      }
      node = next.get();
      reply = exchange(node, List.of(step), error instanceof JedisAskDataException).get(0);
    }
    return reply;
  }

  private Optional<Node> nextStop(Step step, JedisDataException error, int tries) {
    if (error instanceof JedisRedirectionException redirection) {
      return topology.redirect(redirection.getTargetNode());
    }
    if (!Errors.startsWith(error, "TRYAGAIN")) {
      return Optional.empty();
    }
    try {
      Thread.sleep(MIGRATION_PAUSE_MILLIS << tries);
      return Optional.of(topology.primary(step.slot()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Optional.empty();
    }
  }

  private List<Object> exchange(Node node, List<Step> steps, boolean asking) {
    Script script = steps.get(0).script();
    boolean bulk = steps.size() > 1 || steps.get(0).keyCount() > 2;
    try {
      return node.use(
          script == Script.RENEW,
          link -> bulk ? guarded(node, link, steps, asking) : converse(node, link, steps, asking),
          // An error says nothing about the first try either.
          replies ->
              replies.get(0) instanceof JedisDataException error
                  ? !Errors.startsWith(error, "DAMAGED ", "FORMAT ")
                  : script.hidesFirstCall(replies.get(0)));
    } catch (LockStoreException e) {
      topology.suspect(node);
      throw e;
    }
  }

  /** A socket limits reads only, and a large write to a dead link blocks for many minutes. */
  private List<Object> guarded(Node node, Link link, List<Step> steps, boolean asking) {
    Future<?> watchdog;
    try {
      watchdog =
          background.timer().schedule(link::abort, 2 * options.timeout().toMillis(), MILLISECONDS);
    } catch (RejectedExecutionException e) {
      throw Errors.closed();
    }
    try {
      return converse(node, link, steps, asking);
    } finally {
      watchdog.cancel(false);
    }
  }

  private List<Object> converse(Node node, Link link, List<Step> steps, boolean asking) {
    List<Object> replies = send(link, steps, asking, false);
    for (int i = 0; i < replies.size(); i++) {
      if (replies.get(i) instanceof JedisNoScriptException) {
        resend(link, steps, replies, asking);
      }
    }
    Script script = steps.get(0).script();
    if (options.replicas() > 0
        && replies.stream()
            .anyMatch(reply -> !(reply instanceof JedisDataException) && script.promises(reply))) {
      awaitReplicas(node, link);
    }
    return replies;
  }

  /** Repeats the steps whose script the server did not know; the first of them loads it. */
  private static void resend(Link link, List<Step> steps, List<Object> replies, boolean asking) {
    List<Integer> missed =
        IntStream.range(0, steps.size())
            .filter(i -> replies.get(i) instanceof JedisNoScriptException)
            .boxed()
            .toList();
    List<Object> again = send(link, missed.stream().map(steps::get).toList(), asking, true);
    for (int i = 0; i < missed.size(); i++) {
      replies.set(missed.get(i), again.get(i));
    }
  }

  private static List<Object> send(Link link, List<Step> steps, boolean asking, boolean load) {
    if (asking) {
      link.ask(Command.ASKING);
    }
    for (int i = 0; i < steps.size(); i++) {
      steps.get(i).send(link, load && i == 0);
    }
    return link.replies(steps.size());
  }

  // WAIT covers the writes of its own connection. The step has happened, so a failure is in doubt.
  private void awaitReplicas(Node node, Link link) {
    int limit = RedisOptions.millis(options.timeout().dividedBy(2));
    long confirmed;
    try {
      confirmed =
          Records.number(
              link.ask(
                  Command.WAIT, Integer.toString(options.replicas()), Integer.toString(limit)));
    } catch (JedisDataException e) {
      throw new LockStoreException(
          node + " refused WAIT: " + Errors.quote(e) + ". Allow it, or set replicas to 0.", null);
    }
    if (confirmed < options.replicas()) {
      throw new LockStoreException(
          "Only "
              + confirmed
              + " of "
              + options.replicas()
              + " replicas of "
              + node
              + " confirmed a write within "
              + limit
              + " ms. Check the replicas, or lower the replicas setting.",
          null);
    }
  }
}
