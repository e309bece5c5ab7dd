package dev.soloist.etcd;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.soloist.Holder;
import dev.soloist.LockMode;
import dev.soloist.LockStoreException;
import dev.soloist.RunRecord;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.Claim;
import dev.soloist.spi.Ledger;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.Release;
import dev.soloist.spi.Renewal;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.KeyValue;
import io.etcd.jetcd.kv.TxnResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One call of {@link LockStore#acquire}: looks at the name's keys and takes the next step, until
 * there is an answer. Each write returns the keys anew.
 */
final class Acquisition {
  /** When to ask again about a delay that this host's clock says is over, but etcd does not. */
  private static final Duration RECHECK = Duration.ofMillis(500);

  private final Call call;
  private final AcquireRequest request;
  private final Keys.OfName keys;
  private final SharedLeases leases;
  private final Timers timers;
  private final Holds holds;
  private final String id;
  private final @Nullable Claim claim;

  /** The leases on which this call has tried to put a key. */
  private final List<EtcdLease> used = new ArrayList<>(1);

  private Snapshot seen;

  /**
   * Whether {@link #seen} is a guess that the name is unused, or came from acting on that guess.
   */
  private boolean guessed;

  private boolean crowded;

  Acquisition(
      Call call,
      AcquireRequest request,
      Keys.OfName keys,
      SharedLeases leases,
      Timers timers,
      Holds holds) {
    this.call = call;
    this.request = request;
    this.keys = keys;
    this.leases = leases;
    this.timers = timers;
    this.holds = holds;
    this.id = request.holderId();
    this.claim = request.claim();
    this.seen = new Snapshot(keys, List.of());
  }

  /**
   * Answers the request.
   *
   * @param known the keys, if the caller has read them; if not, the name is taken to be unused,
   *     which saves a round trip if that is right
   */
  AcquireResult run(@Nullable Snapshot known) {
    // A firing is always looked at first, since most replicas skip it, and a skip must not write.
    guessed = known == null && claim == null && request.timeToLive().equals(request.lease());
    if (known != null) {
      seen = known;
    } else if (!guessed) {
      look();
    }
    try {
      AcquireResult result = guessed ? take(Instant.now()) : null;
      while (result == null) {
        result = step();
      }
      return result;
    } catch (LockStoreException e) {
      // The transaction may still land, even after it was undone. Its key must not be kept alive.
      if (e.isInDoubt()) {
        used.forEach(leases::retire);
      }
      throw e;
    }
  }

  /** Returns whether the next request for the name had better look before it writes. */
  boolean foundCrowd() {
    return crowded || seen.hasWaiters();
  }

  /** Returns the answer, or null if the keys have changed and need another look. */
  private @Nullable AcquireResult step() {
    Entry mine = seen.live(id);
    if (mine != null) {
      return seen.admits(mine) ? resume(mine) : withdraw();
    }
    Optional<Entry> lapsed = seen.holders().stream().filter(timers::hasLapsed).findFirst();
    if (lapsed.isPresent()) {
      return remove(lapsed.get().stored());
    }
    Instant now = Instant.now();
    AcquireResult refusal = refusal(now);
    if (refusal == null) {
      return take(now);
    }
    crowded = claim == null;
    KeyValue place = seen.waiter(id);
    if (refusal instanceof AcquireResult.Busy && request.waiting()) {
      return queue(place, now) ? refusal : null;
    }
    return place == null ? refusal : remove(place);
  }

  private @Nullable AcquireResult refusal(Instant now) {
    // The ledger would judge a delay by wall clocks, and has no line: those two are decided here.
    Claim undelayed =
        claim == null
            ? null
            : new Claim(
                claim.schedule(),
                claim.firing(),
                Duration.ZERO,
                claim.maxAhead(),
                claim.maxAttempts());
    AcquireRequest plain =
        new AcquireRequest(
            request.name(),
            id,
            request.mode(),
            request.owner(),
            request.lease(),
            request.minHold(),
            false,
            undelayed);
    AcquireResult refusal = seen.ledger().refusal(plain, now).orElse(null);
    if (claim != null && !(refusal instanceof AcquireResult.Paused)) {
      Duration left = delayLeft(claim, now);
      if (!left.isZero()) {
        return new AcquireResult.NotDue(left);
      }
    }
    if (refusal != null && !(refusal instanceof AcquireResult.Busy)) {
      return refusal;
    }
    boolean releasedBefore = seen.holders().stream().anyMatch(entry -> entry.is(id));
    return seen.isTurnOf(request) && !releasedBefore ? null : busy();
  }

  private Duration delayLeft(Claim claim, Instant now) {
    KeyValue timer = seen.get(keys.delay(claim.schedule()));
    RunRecord last = seen.run(claim.schedule()).orElse(null);
    if (delay().isZero() || timer == null || last == null || seen.isRunning(claim.schedule(), id)) {
      return Duration.ZERO;
    }
    Duration atMost = timers.left(timer, claim.delay());
    // Wall clocks only suggest when to ask again. They never make a run due.
    Instant ended = requireNonNullElse(last.finishedAt(), last.startedAt());
    timers.warnIfAhead(request.name(), timer, ended, now);
    Instant due = ended.plus(claim.delay());
    Duration likely = due.isAfter(now) ? Duration.between(now, due) : RECHECK;
    Duration left = Collections.min(List.of(atMost, likely));
    // The clock that recorded the run may have been ahead, which the delay's lease never is.
    return left.toSeconds() < 1
        ? left
        : Collections.min(List.of(left, EtcdLease.mostLeft(call, timer.getLease())));
  }

  private AcquireResult busy() {
    Holder first = seen.holders().isEmpty() ? null : seen.holders().get(0).holder();
    Duration retryAfter =
        seen.holders().stream()
            .filter(entry -> entry.holder().released())
            .map(entry -> timers.left(entry.stored(), entry.keepFor()))
            .min(Comparator.naturalOrder())
            .orElse(null);
    return new AcquireResult.Busy(first, retryAfter, request.waiting());
  }

  /** Writes the holder's key and the claim. A grant always puts a new key on a live lease. */
  private @Nullable AcquireResult take(Instant now) {
    EtcdLease lease = leases.forGrant(call, request);
    EtcdLease timer = delay().isZero() ? null : EtcdLease.grant(call, delay());
    ByteSequence key = keys.holder(request.mode(), id);
    ByteSequence value = Records.holder(request, now);
    Transaction grant = claimFiring(now).ifAbsent(keys.lock()).put(key, value, lease.id());
    if (request.mode().kind() != LockMode.Kind.EXCLUSIVE) {
      grant.ifAbsent(key);
    }
    if (claim != null && timer != null) {
      grant.put(keys.delay(claim.schedule()), Records.delay(delay()), timer.id());
    }
    KeyValue place = seen.waiter(id);
    if (place != null) {
      grant.ifUnchanged(place.getKey(), place).delete(place.getKey());
    } else if (request.waiting()) {
      grant.ifAbsent(keys.waiter(id));
    }
    TxnResponse reply = putOn(lease, grant);
    if (reply == null) {
      return null;
    }
    boolean unseen = guessed;
    guessed = false;
    List<KeyValue> after = reply.getGetResponses().get(0).getKvs();
    if (!reply.isSucceeded()) {
      seen = new Snapshot(keys, after);
      return null;
    }
    if (timer != null) {
      timers.started(timer);
    }
    if (after.size() == 1) {
      seen = new Snapshot(keys, List.of());
      return granted(after.get(0), lease);
    }
    seen = readOrUndo(after, key, value);
    Entry mine = requireNonNull(seen.live(id));
    boolean fair = !unseen || seen.isTurnOf(request);
    return seen.admits(mine) && fair ? granted(mine.stored(), lease) : withdraw();
  }

  private Transaction claimFiring(Instant now) {
    if (claim == null) {
      return new Transaction();
    }
    Ledger ledger = seen.ledger();
    ledger.grant(request, now, Records.PENDING_TOKEN, false, "");
    return seen.saveJob(ledger);
  }

  /** A damaged record is a refusal, so the key that was just put beside it has to go. */
  private Snapshot readOrUndo(List<KeyValue> stored, ByteSequence key, ByteSequence value) {
    try {
      return new Snapshot(keys, stored);
    } catch (LockStoreException damaged) {
      call.commit(new Transaction().ifValue(key, value).delete(key));
      throw damaged;
    }
  }

  /** Takes up a grant whose reply was lost. Its lease was retired then, so the key has to move. */
  private @Nullable AcquireResult resume(Entry mine) {
    Renewal renewal = new Renewal(request.name(), id, request.lease(), request.minHold());
    EtcdLease lease = holds.leaseFor(call, renewal);
    if (mine.stored().getLease() == lease.id()) {
      return granted(mine.stored(), lease);
    }
    return write(lease, Holds.move(mine.stored(), lease)) ? granted(mine.stored(), lease) : null;
  }

  private AcquireResult granted(KeyValue mine, EtcdLease lease) {
    holds.remember(id, new Hold(mine.getKey(), mine.getValue(), lease, delay()));
    int attempt =
        claim == null
            ? 1
            : seen.run(claim.schedule())
                .filter(run -> run.holderId().equals(id))
                .map(RunRecord::attempt)
                .orElse(1);
    return new AcquireResult.Granted(
        mine.getCreateRevision(), lease.validFor(call, request.lease()), attempt);
  }

  /** Removes a key that came too late to be a grant, and gives its claim back. */
  private @Nullable AcquireResult withdraw() {
    String schedule = claim == null ? null : claim.schedule();
    holds.end(
        call, seen, new Release(request.name(), id, Duration.ZERO, schedule, null), Duration.ZERO);
    look();
    return null;
  }

  /** Returns whether the caller has a place in line; if not, tries to take one. */
  private boolean queue(@Nullable KeyValue place, Instant now) {
    EtcdLease lease = leases.forWaiter(call);
    if (place == null) {
      ByteSequence key = keys.waiter(id);
      write(
          lease,
          new Transaction().ifAbsent(key).put(key, Records.holder(request, now), lease.id()));
      return false;
    }
    if (place.getLease() != lease.id()) {
      write(lease, Holds.move(place, lease));
      return false;
    }
    return true;
  }

  private @Nullable AcquireResult remove(KeyValue stored) {
    Transaction delete =
        new Transaction().ifUnchanged(stored.getKey(), stored).delete(stored.getKey());
    see(call.commit(delete.read(keys.all())));
    return null;
  }

  private boolean write(EtcdLease lease, Transaction transaction) {
    TxnResponse reply = putOn(lease, transaction);
    if (reply != null) {
      see(reply);
    }
    return reply != null && reply.isSucceeded();
  }

  /** Commits a transaction that puts a key on the lease, or returns null if the lease is gone. */
  private @Nullable TxnResponse putOn(EtcdLease lease, Transaction transaction) {
    used.add(lease);
    try {
      return call.commit(transaction.read(keys.all()));
    } catch (LockStoreException e) {
      if (!Failure.isLeaseGone(e)) {
        throw e;
      }
      leases.retire(lease);
      look();
      return null;
    }
  }

  private void see(TxnResponse reply) {
    seen = new Snapshot(keys, reply.getGetResponses().get(0).getKvs());
  }

  private void look() {
    seen = Snapshot.read(call, keys);
    guessed = false;
  }

  private Duration delay() {
    return claim == null || claim.firing() != null ? Duration.ZERO : claim.delay();
  }
}
