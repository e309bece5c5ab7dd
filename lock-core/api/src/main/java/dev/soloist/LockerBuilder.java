package dev.soloist;

import static java.util.Objects.requireNonNull;

import dev.soloist.internal.bridge.ApiBridge;
import dev.soloist.internal.event.Events;
import dev.soloist.internal.locker.DefaultLocker;
import dev.soloist.internal.time.SystemTimeline;
import dev.soloist.internal.time.Timeline;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.Settings;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Settings of a {@link Locker}; made by {@link Locker#builder}. Not safe to share. */
public final class LockerBuilder {
  static {
    ApiBridge.install(new DefaultApiBridge());
  }

  private final Function<Clock, LockStore> store;
  private final List<LockListener> listeners = new ArrayList<>();
  private LockOptions defaults = LockOptions.defaults();
  private Clock clock = Clock.systemUTC();
  private Duration drainTimeout = Duration.ofSeconds(30);
  private @Nullable String node;
  private @Nullable LockTracer tracer;
  private boolean checkOnStart = true;

  LockerBuilder(Function<Clock, LockStore> store) {
    this.store = store;
  }

  /**
   * Sets the options that apply where a call sets none. Jobs take only the lease, the hold limits
   * and the choice about interrupts from them.
   */
  public LockerBuilder defaults(LockOptions options) {
    this.defaults = requireNonNull(options, "options");
    return this;
  }

  /** Names this replica in holder records, beside its host and process id. */
  public LockerBuilder nodeName(String name) {
    this.node = Settings.name("node name", name);
    return this;
  }

  /** Adds a listener. */
  public LockerBuilder listener(LockListener listener) {
    listeners.add(requireNonNull(listener, "listener"));
    return this;
  }

  /** Sets the tracer. */
  public LockerBuilder tracer(LockTracer tracer) {
    this.tracer = requireNonNull(tracer, "tracer");
    return this;
  }

  /**
   * Sets the wall clock. Leases are timed by {@link System#nanoTime} whatever it says, except under
   * a {@link ManualClock}, which drives them too.
   */
  public LockerBuilder clock(Clock clock) {
    this.clock = requireNonNull(clock, "clock");
    return this;
  }

  /** Sets how long, in real time, {@link Locker#close} waits for running work. Default: 30 s. */
  public LockerBuilder drainTimeout(Duration timeout) {
    this.drainTimeout = Settings.notNegative("drain timeout", timeout);
    return this;
  }

  /**
   * Sets whether {@link #build} checks that the store answers, so that a wrong address or password
   * shows at start-up rather than at the first firing. Default: true.
   */
  public LockerBuilder checkOnStart(boolean check) {
    this.checkOnStart = check;
    return this;
  }

  /**
   * Makes the locker.
   *
   * @throws LockStoreException if the check on start fails; the store is then closed
   */
  public Locker build() {
    LockStore opened = store.apply(clock);
    try {
      if (checkOnStart) {
        opened.ping();
      }
    } catch (RuntimeException e) {
      opened.close();
      throw e;
    }
    Timeline timeline =
        clock instanceof ManualClock manual ? manual.timeline : SystemTimeline.start();
    Events events = new Events(listeners, tracer, node, timeline);
    return new DefaultLocker(opened, clock, timeline, events, defaults.values, drainTimeout);
  }
}
