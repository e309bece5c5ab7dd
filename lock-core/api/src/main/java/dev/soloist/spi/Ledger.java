package dev.soloist.spi;

import dev.soloist.Holder;
import dev.soloist.LockMode;
import dev.soloist.LockStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The state of one name at one moment, and the rules that change it. Not safe to share between
 * threads: a store loads it, applies one step, and saves it if it {@link #changed}.
 */
public final class Ledger {

  /**
   * A holder, with what only the store needs.
   *
   * @param holder the grant
   * @param keepUntil the end of its minimum hold
   * @param process the store's own note on how to tell whether it is alive, or empty
   */
  public record Seat(Holder holder, Instant keepUntil, String process) {}

  private final String name;
  private final Map<String, Seat> seats = new LinkedHashMap<>();
  private final Map<String, Instant> waitingWriters = new LinkedHashMap<>();
  private final JobLedger job = new JobLedger();
  private long lastToken;
  private boolean changed;

  /** Makes the ledger of a name that has no record. */
  public Ledger(String name) {
    this.name = name;
  }

  /** Returns the name. */
  public String name() {
    return name;
  }

  /** Returns the holders, live or not. */
  public List<Seat> seats() {
    return List.copyOf(seats.values());
  }

  /** Returns the newest token that this record has seen, or 0. */
  public long lastToken() {
    return lastToken;
  }

  /** Returns whether a step has changed the ledger since it was made or read. */
  public boolean changed() {
    return changed || job.changed();
  }

  /** Returns whether the record holds nothing but its last token. */
  public boolean isEmpty() {
    return seats.isEmpty() && waitingWriters.isEmpty() && job.isEmpty();
  }

  /**
   * Drops holders and waiters whose time is up, and holders that died, and returns how many holders
   * that was. A dead holder within its minimum hold stays, as released. Every step starts with
   * this. It alone does not count as a change, so that a refusal writes nothing.
   *
   * @param dead asked of each unreleased holder whose time is not up
   */
  public int expire(Instant now, Predicate<Seat> dead) {
    waitingWriters.values().removeIf(until -> !until.isAfter(now));
    int before = seats.size();
    for (Seat seat : seats()) {
      Holder holder = seat.holder();
      if (holder.expiresAt() != null && !holder.expiresAt().isAfter(now)) {
        seats.remove(holder.id());
      } else if (!holder.released() && dead.test(seat)) {
        vacate(seat, seat.keepUntil(), now);
      }
    }
    return before - seats.size();
  }

  /**
   * Returns why the request cannot be granted, or empty if it can. The checks come in this order: a
   * repeat by a live holder passes; then the claim; then the number of permits; then the holders
   * and waiting writers. An exclusive request that waits behind others of another kind is queued.
   */
  public Optional<AcquireResult> refusal(AcquireRequest request, Instant now) {
    if (live(request.holderId()) != null) {
      return Optional.empty();
    }
    Claim claim = request.claim();
    if (claim != null) {
      Optional<AcquireResult> refused =
          job.refusal(claim, request.holderId(), now, id -> live(id) != null);
      if (refused.isPresent()) {
        return refused;
      }
    }
    LockMode mode = request.mode();
    boolean writer = mode.kind() == LockMode.Kind.EXCLUSIVE;
    Holder first = seats.isEmpty() ? null : seats.values().iterator().next().holder();
    if (first != null && first.mode().kind() == mode.kind() && !first.mode().equals(mode)) {
      return Optional.of(new AcquireResult.PermitsDiffer(first.mode().limit()));
    }
    boolean room = first == null || (first.mode().equals(mode) && seats.size() < mode.limit());
    if (room && (writer || waitingWriters.isEmpty())) {
      return Optional.empty();
    }
    // Behind another writer no place is needed: if readers slip in, the next try takes one.
    boolean queued =
        writer
            && request.waiting()
            && ((first != null && !first.mode().equals(mode))
                || waitingWriters.containsKey(request.holderId()));
    if (queued) {
      waitingWriters.put(request.holderId(), now.plus(LockStore.WAITER_PATIENCE));
      changed = true;
    }
    return Optional.of(new AcquireResult.Busy(first, untilFirstExpiry(now), queued));
  }

  /**
   * Grants a request that has no {@link #refusal}. A repeat by a live holder keeps its token.
   *
   * @param token greater than every earlier one of the name
   * @param expires whether the holder lives by its lease, rather than with its process
   * @param process see {@link Seat#process}; no control characters
   */
  public AcquireResult.Granted grant(
      AcquireRequest request, Instant now, long token, boolean expires, String process) {
    String id = request.holderId();
    Claim claim = request.claim();
    Seat seat = live(id);
    if (seat == null) {
      Holder holder =
          new Holder(id, request.mode(), token, request.owner(), now, expires ? now : null, false);
      seat = new Seat(holder, now, process);
      lastToken = token;
      waitingWriters.remove(id);
      if (claim != null) {
        job.start(claim, holder);
      }
    }
    Duration validFor =
        prolong(seat, new Renewal(name, id, request.lease(), request.minHold()), now);
    int attempt = claim == null ? 1 : job.attemptOf(claim.schedule(), id);
    return new AcquireResult.Granted(seat.holder().token(), validFor, attempt);
  }

  /** Prolongs a live holder and returns for how long it is valid, or empty if it is gone. */
  public Optional<Duration> renew(Renewal renewal, Instant now) {
    return Optional.ofNullable(live(renewal.holderId())).map(seat -> prolong(seat, renewal, now));
  }

  /** Applies {@link LockStore#release}. */
  public boolean release(Release release, Instant now) {
    changed |= waitingWriters.remove(release.holderId()) != null;
    if (release.schedule() != null) {
      job.end(release.schedule(), release.holderId(), release.outcome(), now);
    }
    Seat seat = live(release.holderId());
    if (seat != null) {
      vacate(seat, now.plus(release.keepFor()), now);
      changed = true;
    }
    return seat != null;
  }

  /** Applies {@link LockStore#evict}. */
  public int evict(Instant now) {
    int holders = seats.size();
    seats.keySet().forEach(id -> job.lose(id, now));
    seats.clear();
    changed = true;
    return holders;
  }

  /** Returns the job's part of the ledger. */
  public JobLedger job() {
    return job;
  }

  /** Returns what {@link LockStore#inspect} shows. */
  public LockStatus status() {
    List<Holder> holders = seats.values().stream().map(Seat::holder).toList();
    return new LockStatus(name, holders, job.runs(), job.isPaused());
  }

  /** Moves every deadline along with a step of the store's clock, so that none comes early. */
  public void followClockStep(Duration step) {
    waitingWriters.replaceAll((id, until) -> until.plus(step));
    for (Seat seat : seats()) {
      Instant expiry = seat.holder().expiresAt();
      put(
          seat,
          expiry == null ? null : expiry.plus(step),
          seat.keepUntil().plus(step),
          seat.holder().released());
    }
  }

  /**
   * Applies {@link LockStore#correctFutureTimes}. A holder that was granted after now counts as
   * granted now, with as long to live as it was given. A run that started or finished after now did
   * so now.
   */
  public boolean correctFutureTimes(Instant now) {
    boolean corrected = job.correctFutureTimes(now);
    for (Seat seat : seats()) {
      Holder old = seat.holder();
      if (old.acquiredAt().isAfter(now)) {
        Duration ahead = Duration.between(now, old.acquiredAt());
        Instant expiry = old.expiresAt() == null ? null : old.expiresAt().minus(ahead);
        Holder holder =
            new Holder(old.id(), old.mode(), old.token(), old.owner(), now, expiry, old.released());
        seats.put(old.id(), new Seat(holder, seat.keepUntil().minus(ahead), seat.process()));
        corrected = true;
      }
    }
    changed |= corrected;
    return corrected;
  }

  /** Adds a stored holder while the ledger is being loaded. */
  public void load(Seat seat) {
    seats.put(seat.holder().id(), seat);
  }

  /** Adds a stored waiting writer while the ledger is being loaded. */
  public void loadWaiter(String holderId, Instant until) {
    waitingWriters.put(holderId, until);
  }

  void loadToken(long token) {
    lastToken = token;
  }

  /** Returns the waiting writers, with the time at which each loses its place. */
  public Map<String, Instant> waiters() {
    return Collections.unmodifiableMap(waitingWriters);
  }

  private @Nullable Seat live(String holderId) {
    Seat seat = seats.get(holderId);
    return seat == null || seat.holder().released() ? null : seat;
  }

  private Duration prolong(Seat seat, Renewal renewal, Instant now) {
    Instant expiry = seat.holder().expiresAt();
    Instant keepUntil =
        renewal.minHold().isZero()
            ? seat.keepUntil()
            : later(seat.keepUntil(), now.plus(renewal.minHold()));
    Seat old = seats.get(renewal.holderId());
    Seat renewed =
        put(
            seat,
            expiry == null ? null : later(expiry, now.plus(renewal.timeToLive())),
            keepUntil,
            false);
    changed |= !renewed.equals(old);
    return expiry == null ? Settings.FOREVER : renewal.lease();
  }

  private void vacate(Seat seat, Instant keepUntil, Instant now) {
    if (keepUntil.isAfter(now)) {
      put(seat, keepUntil, keepUntil, true);
    } else {
      seats.remove(seat.holder().id());
    }
  }

  private Seat put(Seat seat, @Nullable Instant expiresAt, Instant keepUntil, boolean released) {
    Holder old = seat.holder();
    Holder holder =
        new Holder(
            old.id(), old.mode(), old.token(), old.owner(), old.acquiredAt(), expiresAt, released);
    Seat replaced = new Seat(holder, keepUntil, seat.process());
    seats.put(old.id(), replaced);
    return replaced;
  }

  private @Nullable Duration untilFirstExpiry(Instant now) {
    return seats.values().stream()
        .flatMap(seat -> Stream.ofNullable(seat.holder().expiresAt()))
        .min(Comparator.naturalOrder())
        .map(expiry -> Duration.between(now, expiry))
        .orElse(null);
  }

  private static Instant later(Instant a, Instant b) {
    return a.isAfter(b) ? a : b;
  }
}
