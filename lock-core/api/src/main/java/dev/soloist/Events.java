package dev.soloist;

import dev.soloist.spi.Settings;
import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Tells the log, the listeners and the tracer, none of which may break locking. */
final class Events {
  static final System.Logger LOG = System.getLogger("dev.soloist");
  private static final int BACKLOG = 10_000;
  private static final int MAX_TRACE_ID = 128;

  private final List<LockListener> listeners;
  private final @Nullable LockTracer tracer;
  private final Owner owner;
  private final AtomicLong dropped = new AtomicLong();
  private final ExecutorService delivery = Threads.pool("events", 1, BACKLOG, this::drop);
  private final Errands logging;

  Events(
      List<LockListener> listeners,
      @Nullable LockTracer tracer,
      @Nullable String node,
      Timeline timeline) {
    this.logging = new Errands("The log", timeline.worker("log", 1));
    this.listeners = listeners;
    this.tracer = tracer;
    this.owner = new Owner(ThisHost.NAME, ProcessHandle.current().pid(), node, null);
  }

  /** Starts the span of a request, which {@link #publishLast} ends. */
  Subject begin(String name, OptionValues terms, @Nullable Firing firing) {
    if (tracer != null) {
      try {
        LockTracer.Span span = tracer.start(name, terms.label, firing);
        return new Subject(name, terms, firing, traced(span.traceId()), span);
      } catch (Throwable e) {
        LOG.log(Level.WARNING, "The tracer threw", e);
      }
    }
    return new Subject(name, terms, firing, owner, null);
  }

  private Owner traced(@Nullable String traceId) {
    if (traceId == null || traceId.isEmpty() || traceId.length() > MAX_TRACE_ID) {
      return owner;
    }
    return new Owner(owner.host(), owner.pid(), owner.node(), Settings.printable(traceId));
  }

  void publish(Level level, LockEvent event) {
    if (LOG.isLoggable(level)) {
      LOG.log(level, event.toString());
    }
    deliver(event);
  }

  /** For the threads that time and renew leases, which a log that stalls must not hold up. */
  void publishAside(Level level, LockEvent event) {
    logAside(level, event::toString);
    deliver(event);
  }

  void logAside(Level level, Supplier<String> line) {
    if (LOG.isLoggable(level)) {
      logging.start(() -> LOG.log(level, line.get()));
    }
  }

  private void deliver(LockEvent event) {
    if (!listeners.isEmpty()) {
      delivery.execute(
          () -> listeners.forEach(each -> shielded("A listener", () -> each.onEvent(event))));
    }
  }

  void publishLast(Level level, LockEvent event, Subject subject, boolean lost) {
    publish(level, event);
    LockTracer.Span span = subject.span();
    if (span != null) {
      shielded("The tracer", () -> span.end(event, lost));
    }
  }

  private void drop() {
    if (!delivery.isShutdown() && dropped.getAndIncrement() % BACKLOG == 0) {
      logAside(
          Level.WARNING, () -> "A lock listener is too slow; events dropped so far: " + dropped);
    }
  }

  /** Runs code that is not ours, or whose failure must not end the thread. */
  static void shielded(String what, Runnable action) {
    try {
      action.run();
    } catch (Throwable e) {
      LOG.log(Level.WARNING, what + " threw", e);
    }
  }

  void close() {
    delivery.shutdown();
    if (!Threads.awaitCondition(
        Duration.ofSeconds(1), () -> delivery.isTerminated() && logging.areDone())) {
      delivery.shutdownNow();
    }
  }

  /** Looked up once, since it may ask DNS. */
  private static final class ThisHost {
    static final String NAME = lookUp();

    private static String lookUp() {
      try {
        return Settings.printable(InetAddress.getLocalHost().getHostName());
      } catch (UnknownHostException e) {
        return "unknown";
      }
    }
  }
}
