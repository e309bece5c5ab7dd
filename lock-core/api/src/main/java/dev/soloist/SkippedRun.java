package dev.soloist;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A firing that must not run on this replica. */
final class SkippedRun implements JobRun {
  private final JobResult result;

  SkippedRun(JobResult result) {
    this.result = result;
  }

  @Override
  public Optional<JobResult> skipped() {
    return Optional.of(result);
  }

  @Override
  public Lease lease() {
    throw new IllegalStateException("The job has no lease, since it was " + result);
  }

  @Override
  public boolean interruptsOnLoss() {
    return false;
  }

  @Override
  public <E extends Throwable> JobResult execute(JobTask<E> task) {
    return result;
  }

  @Override
  public JobResult finish(@Nullable Throwable failure) {
    return result;
  }

  @Override
  public void giveBack() {}
}
