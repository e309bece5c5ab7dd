package dev.soloist;

import static java.util.stream.Collectors.joining;

import dev.soloist.spi.LockStore;
import java.lang.System.Logger.Level;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** The parts of one locker, and its life from open to closed. */
final class Engine {
  /**
   * How long interrupted work, loss callbacks and releases under way get before the store closes.
   */
  private static final Duration GRACE = Duration.ofSeconds(1);

  private static final int NAMED_LEASES = 10;

  final LockStore store;
  final Clock clock;
  final Timeline timeline;
  final Events events;
  final Renewer renewer;
  final Releaser releaser;
  final Waiters waiters;

  /** Runs loss callbacks; many threads, since in an outage many are called, and may wait on it. */
  final Errands callbacks;

  /** An interrupt closes the channel that its thread is in, which can block. */
  final Errands interrupts;

  private final Map<String, StoreLease> leases = new ConcurrentHashMap<>();
  private final Map<String, Acquisition> asking = new ConcurrentHashMap<>();
  private final AtomicInteger requests = new AtomicInteger();
  private final String idPrefix = UUID.randomUUID().toString().replace("-", "").substring(12) + "-";
  private final AtomicLong idCounter = new AtomicLong();
  private final ReentrantLock closing = new ReentrantLock();
  private volatile State state = State.OPEN;

  private enum State {
    OPEN,
    DRAINING,
    CLOSED
  }

  Engine(
      LockStore store,
      Clock clock,
      @Nullable String node,
      List<LockListener> listeners,
      @Nullable LockTracer tracer) {
    this.store = store;
    this.clock = clock;
    this.timeline = clock instanceof ManualClock manual ? manual.timeline : SystemTimeline.start();
    this.events = new Events(listeners, tracer, node, timeline);
    this.renewer = new Renewer(store, timeline, events);
    this.releaser = new Releaser(store, timeline);
    this.waiters = new Waiters(store);
    this.callbacks = new Errands("A loss callback", timeline.worker("loss", 32));
    this.interrupts = new Errands("An interrupt", timeline.worker("interrupter", 8));
    store.reportLossesTo(this::onReportedLoss);
  }

  private void onReportedLoss(String holderId) {
    // The request first: it registers its lease before it looks for a report.
    Acquisition request = asking.get(holderId);
    if (request != null) {
      request.noteLoss();
    }
    StoreLease lease = leases.get(holderId);
    if (lease != null) {
      lease.gone();
    }
  }

  String nextHolderId() {
    return idPrefix + Long.toString(idCounter.incrementAndGet(), Character.MAX_RADIX);
  }

  boolean isOpen() {
    return state == State.OPEN;
  }

  /** Work that is being drained may still take locks: that is not new work. */
  boolean admitsThisThread() {
    State now = state;
    return now == State.OPEN || (now == State.DRAINING && isCalledByWork());
  }

  private boolean isCalledByWork() {
    return LeaseScope.isInside(lease -> lease.engine == this);
  }

  /** Counts a request before it checks the state, so that closing cannot miss it. */
  void requestBegan(String holderId, Acquisition request) {
    requests.incrementAndGet();
    asking.put(holderId, request);
  }

  void requestEnded(String holderId) {
    asking.remove(holderId);
    requests.decrementAndGet();
  }

  /** Returns false if closing has already ended the other leases, and would miss this one. */
  boolean register(StoreLease lease) {
    leases.put(lease.holderId, lease);
    return state != State.CLOSED;
  }

  void unregister(StoreLease lease) {
    leases.remove(lease.holderId);
  }

  int heldLeases() {
    return (int) leases.values().stream().filter(StoreLease::isHeld).count();
  }

  void close(Duration drainTimeout) {
    if (!isCalledByWork()) {
      closing.lock();
    } else if (!closing.tryLock()) {
      // The thread that is closing waits for this one.
      return;
    }
    try {
      if (state != State.OPEN) {
        return;
      }
      state = State.DRAINING;
      waiters.wakeAll();
      if (!Threads.awaitCondition(drainTimeout, this::isDrained)) {
        Events.LOG.log(
            Level.WARNING,
            "Work still runs "
                + drainTimeout
                + " after the locker began to close, and loses its locks");
      }
      state = State.CLOSED;
      waiters.wakeAll();
      takeAwayOpenLeases();
      Threads.awaitCondition(GRACE, () -> callbacks.areDone() && isDrained());
      releaser.close();
      leases.values().forEach(StoreLease::close);
      Threads.awaitCondition(GRACE, leases::isEmpty);
      events.close();
      timeline.stop();
      store.close();
    } finally {
      closing.unlock();
    }
  }

  private void takeAwayOpenLeases() {
    List<StoreLease> open = leases.values().stream().filter(StoreLease::isHeld).toList();
    leases.values().forEach(StoreLease::loseToShutdown);
    // One line, however many they are.
    if (!open.isEmpty()) {
      events.logAside(
          Level.WARNING,
          () ->
              "Closing the locker takes away leases that are still open: "
                  + open.stream().limit(NAMED_LEASES).map(String::valueOf).collect(joining(", "))
                  + (open.size() > NAMED_LEASES
                      ? " and " + (open.size() - NAMED_LEASES) + " more"
                      : "")
                  + ". Others may now take them. Close leases first, or use withLock, which closing"
                  + " waits for.");
    }
  }

  /** Work that closes its own locker cannot end first, so it is not waited for. */
  private boolean isDrained() {
    return requests.get() == 0
        && leases.values().stream()
            .noneMatch(lease -> lease.isWorking() && !LeaseScope.isInside(lease::equals));
  }
}
