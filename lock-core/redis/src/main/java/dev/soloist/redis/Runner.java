package dev.soloist.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.soloist.LockStoreException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import redis.clients.jedis.Protocol.Command;
import redis.clients.jedis.exceptions.JedisAskDataException;
import redis.clients.jedis.exceptions.JedisConnectionException;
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
    try {
      return runOn(node, step);
    } catch (LockStoreException e) {
      // Else the first firing after a failover would fail on every replica, and be missed.
      Node successor = e.isInDoubt() ? node : topology.primary(step.slot());
      if (successor.equals(node)) {
        throw e;
      }
      return runOn(successor, step);
    }
  }

  private Object runOn(Node node, Step step) {
    return settle(step, node, pipeline(node, List.of(step)).get(0));
  }

  /**
   * Sends steps of one script to one server in one pipeline, and returns their raw replies, each of
   * which must go through {@link #settle}. The first of several loads the script for the rest.
   */
  List<Object> pipeline(Node node, List<Step> steps) {
    return steps.isEmpty() ? List.of() : exchange(node, steps, steps.size() > 1, false);
  }

  /** Returns a reply that is no error, after loading the script or following redirections. */
  Object settle(Step step, Node asked, Object firstReply) {
    Node node = asked;
    Object reply = firstReply;
    for (int tries = 1; reply instanceof JedisDataException error; tries++) {
      if (Errors.startsWith(error, "READONLY", "MASTERDOWN")) {
        // A managed host fails over by moving its name, which only a new connection follows.
        node.forgetIdle();
        topology.suspect(node);
      } else if (Errors.startsWith(error, "MOVED", "CLUSTERDOWN")) {
        topology.suspect(node);
      }
      Optional<Node> next =
          tries < MAX_TRIES ? nextStop(step, node, error, tries) : Optional.empty();
      if (next.isEmpty()) {
        throw Errors.failed(node.toString(), error);
      }
      node = next.get();
      reply = exchange(node, List.of(step), true, error instanceof JedisAskDataException).get(0);
    }
    return reply;
  }

  private Optional<Node> nextStop(Step step, Node node, JedisDataException error, int tries) {
    if (error instanceof JedisNoScriptException) {
      return Optional.of(node);
    }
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

  private List<Object> exchange(Node node, List<Step> steps, boolean load, boolean asking) {
    Script script = steps.get(0).script();
    AtomicBoolean needsSource = new AtomicBoolean(load);
    Function<Link, List<Object>> talk =
        link -> {
          // A second try most often follows a restart, which has emptied the script cache.
          boolean withSource = needsSource.getAndSet(true);
          Supplier<List<Object>> call = () -> call(node, link, steps, withSource, asking);
          return script.isRepeatable() ? call.get() : once(node, link, call);
        };
    boolean bulk = steps.size() > 1 || steps.get(0).keyCount() > 2;
    try {
      return node.use(
          script == Script.RENEW,
          bulk ? link -> guarded(link, talk) : talk,
          replies -> script.hidesFirstCall(replies.get(0)));
    } catch (LockStoreException e) {
      topology.suspect(node);
      throw e;
    }
  }

  private List<Object> call(
      Node node, Link link, List<Step> steps, boolean withSource, boolean asking) {
    if (asking) {
      link.ask(Command.ASKING);
    }
    for (int i = 0; i < steps.size(); i++) {
      steps.get(i).send(link, withSource && i == 0);
    }
    List<Object> replies = link.replies(steps.size());
    if (options.replicas() > 0 && replies.stream().anyMatch(steps.get(0).script()::promises)) {
      awaitReplicas(node, link);
    }
    return replies;
  }

  /** Lets the node replace a connection that died while idle, but not try again after the call. */
  private static List<Object> once(Node node, Link link, Supplier<List<Object>> call) {
    link.send(Command.TIME);
    link.replies(1);
    try {
      return call.get();
    } catch (JedisConnectionException e) {
      throw Errors.failed(node.toString(), e);
    }
  }

  /** A socket limits reads only, and a large write to a dead link blocks for many minutes. */
  private List<Object> guarded(Link link, Function<Link, List<Object>> talk) {
    Future<?> watchdog;
    try {
      watchdog =
          background.timer().schedule(link::abort, 2 * options.timeout().toMillis(), MILLISECONDS);
    } catch (RejectedExecutionException e) {
      throw Errors.closed();
    }
    try {
      return talk.apply(link);
    } finally {
      watchdog.cancel(false);
    }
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
