package dev.soloist;

import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A thread's time under a lease: its place in the thread's stack, its span, and its interrupt. */
final class LeaseScope implements Lease.Scope {
  private static final ThreadLocal<@Nullable LeaseScope> INNERMOST = new ThreadLocal<>();

  private final Thread thread = Thread.currentThread();
  private final StoreLease lease;
  private final Lease view;
  private final @Nullable LeaseScope outer = innermost();
  private Lease.@Nullable Scope spanScope;
  private volatile boolean open = true;
  private volatile boolean interrupted;

  private LeaseScope(StoreLease lease, Lease view) {
    this.lease = lease;
    this.view = view;
  }

  static LeaseScope open(StoreLease lease, Lease view) {
    LeaseScope scope = new LeaseScope(lease, view);
    INNERMOST.set(scope);
    LockTracer.Span span = lease.subject.span();
    if (span != null) {
      Events.shielded("The tracer", () -> scope.spanScope = span.enter());
    }
    return scope;
  }

  static Optional<Lease> current() {
    return Optional.ofNullable(innermost()).map(scope -> scope.view);
  }

  static boolean isInside(Predicate<StoreLease> wanted) {
    return anyOpen(scope -> wanted.test(scope.lease));
  }

  private static boolean anyOpen(Predicate<LeaseScope> wanted) {
    for (LeaseScope scope = innermost(); scope != null; scope = scope.outer) {
      if (scope.open && wanted.test(scope)) {
        return true;
      }
    }
    return false;
  }

  /** Skips scopes that were closed out of order, or by another thread. */
  private static @Nullable LeaseScope innermost() {
    LeaseScope scope = INNERMOST.get();
    while (scope != null && !scope.open) {
      scope = scope.outer;
    }
    return scope;
  }

  boolean isOpen() {
    return open;
  }

  /**
   * Under the monitor, so that no interrupt can follow {@link #close} into the pool's next task.
   */
  synchronized void interrupt() {
    if (open) {
      interrupted = true;
      thread.interrupt();
    }
  }

  @Override
  public void close() {
    synchronized (this) {
      if (!open) {
        return;
      }
      open = false;
    }
    if (!Thread.currentThread().equals(thread)) {
      return;
    }
    INNERMOST.set(innermost());
    if (interrupted && Thread.interrupted() && anyOpen(scope -> scope.interrupted)) {
      // The flag also stood for the loss of an enclosing lease.
      thread.interrupt();
    }
    if (spanScope != null) {
      Events.shielded("The tracer", spanScope::close);
    }
  }
}
