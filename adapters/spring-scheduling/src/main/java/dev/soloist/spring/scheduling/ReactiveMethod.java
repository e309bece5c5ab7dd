package dev.soloist.spring.scheduling;

import dev.soloist.JobRun;
import dev.soloist.Lease;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.contextpropagation.ObservationThreadLocalAccessor;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.reactivestreams.Publisher;
import org.springframework.scheduling.support.DefaultScheduledTaskObservationConvention;
import org.springframework.scheduling.support.ScheduledTaskObservationContext;
import org.springframework.scheduling.support.ScheduledTaskObservationDocumentation;
import reactor.core.publisher.Flux;

/**
 * A method that returns a reactive type. Spring's runnable subscribes and returns, so this
 * subscribes in its place, with the same observation, to learn when the work ends.
 */
final class ReactiveMethod {
  private static final Logger LOG = System.getLogger(SingletonTaskScheduler.class.getName());
  private static final DefaultScheduledTaskObservationConvention CONVENTION =
      new DefaultScheduledTaskObservationConvention();

  private final Runnable subscriber;
  private final Publisher<?> publisher;
  private final Supplier<?> observations;
  private final Optional<SuspendFunction> suspending;

  ReactiveMethod(Runnable subscriber) {
    this.subscriber = subscriber;
    this.publisher = (Publisher<?>) SpringInternals.publisher(subscriber);
    this.observations = SpringInternals.observationRegistry(subscriber);
    this.suspending =
        SuspendFunction.of(
            SpringInternals.bean(subscriber),
            SpringInternals.observationContext(subscriber).getMethod());
  }

  /**
   * Subscribes, and finishes the run when the publisher ends. No thread waits for that.
   *
   * @param running is closed after the run's end, unless this method throws
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The last stage logs the failure.
  void start(JobRun run, RunningJobs.Entry running) {
    CompletableFuture<?> work;
    Optional<SuspendFunction.Call> coroutine =
        suspending.map(each -> each.call(run.lease(), run.interruptsOnLoss()));
    Lease.Scope scope = run.start();
    try (scope) {
      work = subscribe(coroutine.isPresent() ? coroutine.get().work() : publisher, run.lease());
    } catch (Throwable e) {
      run.finish(e);
      throw e;
    }
    running.stopWith(() -> work.cancel(true));
    if (run.interruptsOnLoss()) {
      run.lease().onLost(() -> work.cancel(true));
    }
    CompletableFuture<?> over = coroutine.isPresent() ? coroutine.get().endOf(work) : work;
    // Releasing calls the store, and the work may well end on an event loop.
    over.whenCompleteAsync(
        (value, failure) -> {
          try (running) {
            run.finish(failure);
          }
          if (failure != null) {
            LOG.log(Level.WARNING, run.lease() + " failed", failure);
          }
        });
  }

  private CompletableFuture<?> subscribe(Publisher<?> source, Lease lease) {
    ScheduledTaskObservationContext context = SpringInternals.observationContext(subscriber);
    Observation observation =
        ScheduledTaskObservationDocumentation.TASKS_SCHEDULED_EXECUTION.start(
            null, CONVENTION, () -> context, (ObservationRegistry) observations.get());
    return Flux.from(source)
        .contextWrite(
            values ->
                values.put(ObservationThreadLocalAccessor.KEY, observation).put(Lease.class, lease))
        .doOnComplete(() -> context.setComplete(true))
        .doOnError(observation::error)
        .doFinally(signal -> observation.stop())
        .then()
        .toFuture();
  }
}
