package dev.soloist.quartz;

import static java.lang.System.Logger.Level.ERROR;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.soloist.JobRun;
import dev.soloist.Lease;
import dev.soloist.spi.Settings;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.quartz.InterruptableJob;
import org.quartz.JobExecutionContext;
import org.quartz.UnableToInterruptJobException;
import org.quartz.core.JobRunShell;

/** A firing that this replica won, from the claim to the release, through all of its refires. */
final class Execution {
  private static final System.Logger LOG = System.getLogger(SingletonJobListener.class.getName());
  private static final int WATCH_SECONDS = 5;

  /** The JVM cuts the outermost frames off a deep stack trace, so only a short one is proof. */
  private static final int IDLE_STACK_DEPTH = 32;

  private final Thread thread = Thread.currentThread();
  private final AtomicBoolean ended = new AtomicBoolean();
  private final JobExecutionContext context;
  private final JobRun run;
  private final Runnable afterEnd;
  private final Lease.Scope scope;
  private volatile @Nullable Throwable failure;

  /** Enters the lease on this thread, which is the job's. */
  Execution(JobExecutionContext context, JobRun run, Runnable afterEnd) {
    this.context = context;
    this.run = run;
    this.afterEnd = afterEnd;
    this.scope = run.lease().enter();
    if (run.interruptsOnLoss() && context.getJobInstance() instanceof InterruptableJob job) {
      run.lease().onLost(() -> interrupt(job));
    }
    watch();
  }

  boolean isFor(JobExecutionContext other) {
    return context.equals(other);
  }

  boolean isHeld() {
    return run.lease().isHeld();
  }

  /** Notes how the job's latest try ended. */
  void tried(@Nullable Throwable failure) {
    this.failure = failure;
  }

  /** Ends a firing that Quartz surely does not run again; if it never ran, gives the claim back. */
  void stop() {
    scope.close();
    boolean ran = context.getJobRunTime() >= 0 || failure != null;
    end(ran ? () -> run.finish(failure) : run::giveBack);
  }

  /** Ends a firing of which Quartz has told nothing more. It may have run, so the claim stays. */
  void abandon() {
    scope.close();
    end(
        () -> {
          String message =
              "Quartz left job "
                  + Settings.quote(run.lease().name())
                  + " without telling its listeners; look for an Error thrown by one of them";
          LOG.log(ERROR, message);
          run.finish(new IllegalStateException(message));
        });
  }

  private void end(Runnable release) {
    if (ended.compareAndSet(false, true)) {
      try {
        release.run();
      } finally {
        afterEnd.run();
      }
    }
  }

  /** An Error from another listener ends Quartz's run with no callback, and renewal would go on. */
  private void watch() {
    CompletableFuture.delayedExecutor(WATCH_SECONDS, SECONDS, Runnable::run)
        .execute(
            () -> {
              if (ended.get()) {
                return;
              }
              if (threadHasLeftQuartz()) {
                var unused = CompletableFuture.runAsync(this::abandon);
              } else {
                watch();
              }
            });
  }

  private boolean threadHasLeftQuartz() {
    StackTraceElement[] stack = thread.getStackTrace();
    if (stack.length == 0) {
      return !thread.isAlive();
    }
    return stack.length < IDLE_STACK_DEPTH
        && Arrays.stream(stack)
            .noneMatch(frame -> frame.getClassName().equals(JobRunShell.class.getName()));
  }

  private void interrupt(InterruptableJob job) {
    try {
      if (!ended.get()) {
        job.interrupt();
      }
    } catch (UnableToInterruptJobException e) {
      LOG.log(ERROR, "Job " + Settings.quote(run.lease().name()) + " goes on without its lock", e);
    }
  }
}
