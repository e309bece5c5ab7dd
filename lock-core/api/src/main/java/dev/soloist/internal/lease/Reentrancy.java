package dev.soloist.internal.lease;

import static java.util.Objects.requireNonNull;

import dev.soloist.Lease;
import dev.soloist.LockException;
import dev.soloist.LockLostException;
import dev.soloist.LockMode;
import dev.soloist.LossPolicy;
import dev.soloist.internal.options.LockSettings;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Lets a thread take again what it holds, and releases the grant with the last of its leases. */
public final class Reentrancy {
  private record Key(Thread thread, String name) {}

  private record Nest(Key key, StoreLease grant, AtomicInteger depth) {}

  private final Map<Key, Nest> nests = new ConcurrentHashMap<>();

  /** Returns a further lease on this thread's grant, or null if it holds none. */
  public @Nullable Lease reenter(String name, LockSettings options) {
    Nest nest = nests.get(new Key(Thread.currentThread(), name));
    if (nest == null || !nest.grant().isHeld()) {
      return null;
    }
    LockMode held = nest.grant().context.options().mode();
    if (!held.equals(LockMode.EXCLUSIVE) && !held.equals(options.mode())) {
      throw new LockException(
          nest.grant().context
              + " is held by this thread as "
              + held
              + ", so taking it as "
              + options.mode()
              + " would wait for itself. Release it first.");
    }
    // Zero means that another thread has just closed the last lease.
    return nest.depth().getAndUpdate(depth -> depth == 0 ? 0 : depth + 1) == 0
        ? null
        : new Level(nest, options);
  }

  public Lease outermost(StoreLease grant) {
    Nest nest =
        new Nest(new Key(Thread.currentThread(), grant.name()), grant, new AtomicInteger(1));
    nests.put(nest.key(), nest);
    // A lease that is left to run out is never closed.
    grant.onLost(() -> nests.remove(nest.key(), nest));
    return new Level(nest, grant.context.options());
  }

  /** One of the leases on a grant. */
  private final class Level implements Lease {
    private final Nest nest;
    private final StoreLease grant;
    private final LockSettings options;
    private final AtomicBoolean closed = new AtomicBoolean();
    private volatile boolean closedWhileHeld;

    Level(Nest nest, LockSettings options) {
      this.nest = nest;
      this.grant = nest.grant();
      this.options = options;
    }

    @Override
    public String name() {
      return grant.name();
    }

    @Override
    public long token() {
      return grant.token();
    }

    @Override
    public Optional<Instant> firing() {
      return grant.firing();
    }

    @Override
    public int attempt() {
      return grant.attempt();
    }

    @Override
    public boolean isHeld() {
      return !closed.get() && grant.isHeld();
    }

    @Override
    public boolean isLost() {
      return !closedWhileHeld && grant.isLost();
    }

    @Override
    public void extend(Duration duration) {
      requireOpen().extend(duration);
    }

    @Override
    public void restartHoldLimits(Duration minHold, Duration maxHold) {
      requireOpen().restartHoldLimits(minHold, maxHold);
    }

    private StoreLease requireOpen() {
      if (closed.get()) {
        throw new LockLostException(name(), "it was released");
      }
      return grant;
    }

    @Override
    public void onLost(Runnable callback) {
      requireNonNull(callback, "callback");
      grant.onLost(
          () -> {
            if (isLost()) {
              callback.run();
            }
          });
    }

    @Override
    public Scope enter() {
      return grant.enter(this, options);
    }

    @Override
    public void complete() {
      close();
      if (isLost() && options.lossPolicy() == LossPolicy.THROW) {
        throw grant.notHeld();
      }
    }

    @Override
    public void close() {
      if (closed.getAndSet(true)) {
        return;
      }
      if (nest.depth().decrementAndGet() == 0) {
        nests.remove(nest.key(), nest);
        grant.close();
      }
      closedWhileHeld = !grant.isLost();
    }

    @Override
    public String toString() {
      return grant.toString();
    }
  }
}
