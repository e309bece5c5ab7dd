package dev.soloist.internal.job;

import dev.soloist.JobResult;
import dev.soloist.JobRun;
import dev.soloist.JobTask;
import dev.soloist.Lease;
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
  public Lease.Scope start() {
    return lease().enter();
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

  @Override
  public void skip(String why) {}

  @Override
  public void cutOff() {}

  @Override
  public void noteExitCode(int code) {}
}
