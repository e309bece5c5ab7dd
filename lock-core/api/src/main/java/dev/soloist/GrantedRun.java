package dev.soloist;

import static java.util.Objects.requireNonNull;

import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** A firing that this replica won. */
final class GrantedRun implements JobRun {
  private final StoreLease lease;
  private final AtomicReference<@Nullable Outcome> outcome = new AtomicReference<>();
  private final AtomicReference<Stage> stage = new AtomicReference<>(Stage.CLAIMED);

  private enum Stage {
    CLAIMED,
    STARTED,
    GIVEN_BACK
  }

  GrantedRun(StoreLease lease) {
    this.lease = lease;
  }

  @Override
  public Optional<JobResult> skipped() {
    return Optional.empty();
  }

  @Override
  public Lease lease() {
    return lease;
  }

  @Override
  public boolean interruptsOnLoss() {
    return lease.subject.terms().interruptOnLoss();
  }

  @Override
  public <E extends Throwable> JobResult execute(JobTask<E> task) throws E {
    Stage before = stage.compareAndExchange(Stage.CLAIMED, Stage.STARTED);
    if (before == Stage.STARTED) {
      throw new IllegalStateException(lease + " was already executed");
    }
    if (before == Stage.GIVEN_BACK || !lease.isHeld()) {
      lease.end(null);
      lease.requireHeld();
    }
    try (Lease.Scope scope = lease.enter()) {
      task.run(lease);
    } catch (Throwable e) {
      finish(e);
      throw e;
    }
    return finish(null);
  }

  @Override
  public JobResult finish(@Nullable Throwable failure) {
    outcome.compareAndSet(null, failure == null ? Outcome.SUCCEEDED : Outcome.FAILED);
    Outcome first = requireNonNull(outcome.get());
    lease.end(first);
    return JobResult.of(lease.isLost() ? Outcome.LOST : first);
  }

  @Override
  public void giveBack() {
    if (stage.compareAndSet(Stage.CLAIMED, Stage.GIVEN_BACK)) {
      lease.end(null);
    }
  }
}
