package dev.soloist.redis;

import dev.soloist.LockStoreException;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.Release;
import dev.soloist.spi.RenewResult;
import dev.soloist.spi.Renewal;
import dev.soloist.spi.Settings;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The steps on locks and claims, made safe against data loss. A step that grants, or whose reply is
 * remembered, runs only in the epoch that this locker has checked. A renewal or a plain release
 * needs no guard: if its holder is missing, it is repeated after a check.
 */
final class GuardedSteps {
  private static final int MAX_TRIES = 6;

  private final Keys keys;
  private final Runner runner;
  private final Renewals renewals;
  private final Shards shards;
  private final Remembered remembered;
  private final boolean recovers;

  /** A script's answer, and for how long it was told to hold grants back. */
  private record Answer(Object reply, Duration heldBackFor, Shard shard, Epoch epoch) {}

  GuardedSteps(
      Keys keys,
      Runner runner,
      Renewals renewals,
      Shards shards,
      Remembered remembered,
      RedisOptions options) {
    this.keys = keys;
    this.runner = runner;
    this.renewals = renewals;
    this.shards = shards;
    this.remembered = remembered;
    this.recovers = options.recovers();
  }

  AcquireResult acquire(AcquireRequest request) {
    if (!recovers) {
      Object reply = runner.run(Script.ACQUIRE, request.name(), Records.arguments(request));
      return Records.answer(Records.withoutRuns(reply), request.lease());
    }
    long sentAt = System.nanoTime();
    Answer answer =
        guarded(Script.ACQUIRE, request.name(), Records.arguments(request), request.lease());
    if (Records.isHeldBack(answer.reply())) {
      return heldBack(request, answer.heldBackFor());
    }
    AcquireResult result = Records.answer(answer.reply(), request.lease());
    if (result instanceof AcquireResult.Granted granted) {
      remembered.granted(request, granted.token(), sentAt);
      if (answer.shard().hasLeft(answer.epoch())) {
        throw new LockStoreException("Redis lost data or changed primary during a grant.", null);
      }
    }
    return result;
  }

  /**
   * Only a caller who waits is told that the name is busy. A job would skip its firing for good.
   */
  private static AcquireResult heldBack(AcquireRequest request, Duration left) {
    if (request.waiting()) {
      return new AcquireResult.Busy(null, left, false);
    }
    throw LockStoreException.refused(
        "Redis has restarted, lost data or changed primary, and "
            + Settings.quote(request.name())
            + " may still be held. It is held back for another "
            + left.toMillis()
            + " ms. Try again then.",
        null);
  }

  boolean release(Release release) {
    String id = release.holderId();
    List<String> arguments = Records.arguments(release);
    try {
      if (recovers && release.schedule() != null) {
        return guarded(Script.RELEASE, release.name(), arguments, Duration.ZERO).reply().equals(1L);
      }
      if (releaseUnguarded(release.name(), arguments)) {
        return true;
      }
      if (!remembered.holds(id)) {
        return false;
      }
      shardOf(release.name()).check();
      return releaseUnguarded(release.name(), arguments);
    } finally {
      remembered.released(id, release.keepFor());
    }
  }

  private boolean releaseUnguarded(String name, List<String> arguments) {
    return Records.withoutRuns(runner.run(Script.RELEASE, name, arguments)).equals(1L);
  }

  RenewResult renew(List<Renewal> batch) {
    RenewResult first = renewOnce(batch);
    List<Renewal> missing =
        batch.stream()
            .filter(each -> first.gone().contains(each.holderId()))
            .filter(each -> remembered.holds(each.holderId()))
            .toList();
    if (missing.isEmpty()) {
      return first;
    }
    Map<String, Duration> validFor = new HashMap<>(first.validFor());
    Set<String> gone = new HashSet<>(first.gone());
    try {
      missing.stream()
          .map(each -> shardOf(each.name()))
          .collect(Collectors.toSet())
          .forEach(Shard::check);
      validFor.putAll(renewOnce(missing).validFor());
      gone.removeAll(validFor.keySet());
    } catch (LockStoreException e) {
      // They were gone at the last answer, and a holder must hear of that.
    }
    gone.forEach(remembered::forget);
    return new RenewResult(validFor, gone);
  }

  private RenewResult renewOnce(List<Renewal> batch) {
    long sentAt = System.nanoTime();
    RenewResult result = renewals.renew(batch);
    for (Renewal renewal : batch) {
      if (result.validFor().containsKey(renewal.holderId())) {
        remembered.renewed(renewal.holderId(), renewal.timeToLive(), sentAt);
      }
    }
    return result;
  }

  /** Returns the lines of a name's record. */
  Object inspect(String name) {
    if (remembered.hasRuns(name)) {
      return guarded(Script.INSPECT, name, List.of(), Duration.ZERO).reply();
    }
    long sentAt = System.nanoTime();
    return noteRuns(name, runner.run(Script.INSPECT, name, List.of()), sentAt);
  }

  private Answer guarded(Script script, String name, List<String> arguments, Duration lease) {
    return runner.findingTheHashing(
        () -> {
          Step step = keys.step(script, name, arguments);
          Shard shard = shards.of(step.slot());
          Shard.Known known = shard.known();
          String proof = keys.hashing() == Hashing.NONE ? "epoch" : "";
          String key = proof.isEmpty() ? keys.epochCopy(step.slot()) : keys.epoch();
          for (int tries = 0; tries < MAX_TRIES; tries++) {
            Duration left = shard.heldBackFor(known, lease);
            long sentAt = System.nanoTime();
            Object reply =
                runner.run(
                    step.with(key, known.epoch().version(), proof, left.isZero() ? "0" : "1"));
            if (!Records.isUnchecked(reply)) {
              return new Answer(noteRuns(name, reply, sentAt), left, shard, known.epoch());
            }
            proof = Records.text(((List<?>) reply).get(1));
            known = checkAfterCall(shard);
          }
          throw LockStoreException.refused(
              "The Redis key " + key + " kept changing during a call. Try again.", null);
        });
  }

  /**
   * The call may have been made twice, the first time on a connection that died with the server.
   */
  private static Shard.Known checkAfterCall(Shard shard) {
    try {
      return shard.check();
    } catch (LockStoreException e) {
      throw new LockStoreException(String.valueOf(e.getMessage()), e.getCause());
    }
  }

  private Object noteRuns(String name, Object reply, long sentAt) {
    if (recovers && Records.hasRuns(reply)) {
      List<?> parts = (List<?>) reply;
      List<String> lines = ((List<?>) parts.get(3)).stream().map(Records::text).toList();
      remembered.saw(name, lines, Records.number(parts.get(2)), sentAt);
    }
    return Records.withoutRuns(reply);
  }

  private Shard shardOf(String name) {
    return shards.of(keys.slot(keys.record(name)));
  }
}
