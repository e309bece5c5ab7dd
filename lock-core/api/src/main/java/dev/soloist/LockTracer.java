package dev.soloist;

import org.jspecify.annotations.Nullable;

/**
 * Ties locks to a tracing system. Unlike a listener it runs on the caller's thread, so it must be
 * quick. What it throws is logged and otherwise ignored.
 */
@FunctionalInterface
public interface LockTracer {

  /**
   * Starts a span that covers asking for the lock and holding it.
   *
   * @param name the lock's or job's name
   * @param label its {@linkplain LockOptions#withLabel label}, if any
   * @param firing the firing, if it is a job
   */
  Span start(String name, @Nullable String label, @Nullable Firing firing);

  /** One request for a lock, from asking to the end. */
  interface Span {
    /** Returns the trace id for the holder record and for log lines, if there is one. */
    @Nullable String traceId();

    /** Makes the span current on a thread that {@linkplain Lease#enter enters} the lease. */
    Lease.Scope enter();

    /**
     * Ends the span, once, on any thread.
     *
     * @param last the {@code RELEASED} event, or the one that ended a request without a grant
     * @param lost whether the lease was lost
     */
    void end(LockEvent last, boolean lost);
  }
}
