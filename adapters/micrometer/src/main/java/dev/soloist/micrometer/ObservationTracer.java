package dev.soloist.micrometer;

import static java.util.Objects.requireNonNull;

import dev.soloist.Firing;
import dev.soloist.JobResult;
import dev.soloist.Lease;
import dev.soloist.LockEvent;
import dev.soloist.LockLostException;
import dev.soloist.LockTracer;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.handler.TracingObservationHandler.TracingContext;
import org.jspecify.annotations.Nullable;

/**
 * Makes each request for a lock an observation named {@code soloist.lock}, from asking to release.
 * Where Micrometer Tracing turns it into a span, the trace id goes into the holder record and into
 * the locker's log lines. Give it to {@link dev.soloist.LockerBuilder#tracer}.
 */
public final class ObservationTracer implements LockTracer {
  private static final boolean TRACING = isPresent("io.micrometer.tracing.Tracer");

  private final ObservationRegistry registry;
  private final Names names = new Names();

  /** Makes a tracer that reports to the registry. */
  public ObservationTracer(ObservationRegistry registry) {
    this.registry = requireNonNull(registry, "registry");
  }

  @Override
  public Span start(String name, @Nullable String label, @Nullable Firing firing) {
    String kind = Names.kind(firing != null);
    String group = names.of(name, label, firing != null);
    Observation observation =
        Observation.createNotStarted("soloist.lock", registry)
            .contextualName(kind + " " + group)
            .lowCardinalityKeyValue("kind", kind)
            .lowCardinalityKeyValue("name", group)
            .highCardinalityKeyValue("soloist.key", name);
    if (firing != null) {
      observation.highCardinalityKeyValue("soloist.firing", firing.toString());
    }
    return new ObservedSpan(observation.start());
  }

  private static boolean isPresent(String className) {
    try {
      Class.forName(className, false, ObservationTracer.class.getClassLoader());
      return true;
    } catch (ClassNotFoundException e) {
      return false;
    }
  }

  private record ObservedSpan(Observation observation) implements Span {
    @Override
    public @Nullable String traceId() {
      return TRACING ? Tracing.traceId(observation) : null;
    }

    @Override
    public Lease.Scope enter() {
      return observation.openScope()::close;
    }

    @Override
    public void end(LockEvent last, boolean lost) {
      observation.lowCardinalityKeyValue("outcome", lost ? "lost" : outcome(last));
      last.token()
          .ifPresent(token -> observation.highCardinalityKeyValue("soloist.token", "" + token));
      last.result()
          .flatMap(JobResult::skipReason)
          .map(LockMeters::word)
          .ifPresent(reason -> observation.highCardinalityKeyValue("soloist.skip.reason", reason));
      if (lost) {
        observation.error(new LockLostException(last.name(), "it ended before its work did"));
      } else if (last.type() == LockEvent.Type.STORE_ERROR) {
        last.error().ifPresent(observation::error);
      }
      observation.stop();
    }

    private static String outcome(LockEvent last) {
      if (last.type() == LockEvent.Type.RELEASED
          && last.firing().isPresent()
          && last.result().isEmpty()) {
        // The job gave its claim back.
        return "skipped";
      }
      return last.result()
          .flatMap(JobResult::outcome)
          .map(LockMeters::word)
          .orElse(LockMeters.word(last.type()));
    }
  }

  /** Loaded only where Micrometer Tracing is present. */
  private static final class Tracing {
    static @Nullable String traceId(Observation observation) {
      TracingContext tracing = observation.getContextView().get(TracingContext.class);
      io.micrometer.tracing.Span span = tracing == null ? null : tracing.getSpan();
      return span == null ? null : span.context().traceId();
    }
  }
}
