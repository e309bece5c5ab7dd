package dev.soloist.quartz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Lease;
import dev.soloist.Outcome;
import java.io.StringReader;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.quartz.InterruptableJob;
import org.quartz.Job;
import org.quartz.JobBuilder;
import org.quartz.JobExecutionContext;
import org.quartz.JobExecutionException;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.TriggerBuilder;
import org.quartz.impl.StdSchedulerFactory;
import org.quartz.listeners.SchedulerListenerSupport;
import org.quartz.plugins.management.ShutdownHookPlugin;

class ShutdownTest extends ClusterFixture {
  private final Instant time = now();

  /** Stops early and returns when it is asked to, as Quartz's examples do. */
  public static class StoppableJob extends PlainJob implements InterruptableJob {
    final CountDownLatch stop = new CountDownLatch(1);
    volatile boolean interrupted;

    @Override
    public void execute(JobExecutionContext context) throws JobExecutionException {
      super.execute(context);
      try {
        assertThat(stop.await(90, TimeUnit.SECONDS)).isTrue();
      } catch (InterruptedException e) {
        throw new JobExecutionException(e);
      }
    }

    @Override
    public void interrupt() {
      interrupted = true;
      stop.countDown();
    }
  }

  private StoppableJob firstJob() {
    awaitRuns(1);
    return (StoppableJob) runs.get(0).context().getJobInstance();
  }

  /** Returns once the shutdown has ended, or waits for something. */
  private static CompletableFuture<Boolean> beginShutdown(Replica replica, boolean wait)
      throws Exception {
    CompletableFuture<Boolean> ended = new CompletableFuture<>();
    Thread thread =
        new Thread(
            () -> {
              try {
                replica.scheduler.shutdown(wait);
                ended.complete(true);
              } catch (Exception e) {
                ended.completeExceptionally(e);
              }
            });
    thread.start();
    await(() -> ended.isDone() || thread.getState() == Thread.State.TIMED_WAITING);
    return ended;
  }

  @Test
  void jobGetsTheDrainTimeBeforeQuartzInterruptsIt() throws Exception {
    Replica replica =
        replica("scheduler.interruptJobsOnShutdown", "true")
            .start(job(StoppableJob.class), once(time));
    StoppableJob job = firstJob();

    CompletableFuture<Boolean> shutdown = beginShutdown(replica, false);
    assertThat(job.interrupted).isFalse();
    job.stop.countDown();

    shutdown.get(60, TimeUnit.SECONDS);
    awaitOutcome(Outcome.SUCCEEDED);
  }

  @ParameterizedTest
  @CsvSource({
    "interruptJobsOnShutdown, false, UNFINISHED",
    "interruptJobsOnShutdownWithWait, true, UNFINISHED",
    "interruptJobsOnShutdown, true, SUCCEEDED",
    "interruptJobsOnShutdownWithWait, false, SUCCEEDED"
  })
  void runIsCutOffOnlyIfQuartzInterruptsIt(String setting, boolean wait, Outcome expected)
      throws Exception {
    lockers = builder -> builder.drainTimeout(Duration.ZERO);
    Replica replica =
        replica("scheduler." + setting, "true").start(job(StoppableJob.class), once(time));
    StoppableJob job = firstJob();
    CountDownLatch passed = new CountDownLatch(1);
    replica
        .scheduler
        .getListenerManager()
        .addSchedulerListener(
            new SchedulerListenerSupport() {
              @Override
              public void schedulerShuttingdown() {
                passed.countDown();
              }
            });

    CompletableFuture<Boolean> shutdown = beginShutdown(replica, wait);
    passed.await();
    if (expected == Outcome.SUCCEEDED) {
      job.stop.countDown();
    }

    shutdown.get(60, TimeUnit.SECONDS);
    await(() -> status().holders().isEmpty());
    assertThat(status().runs().get(0).outcome()).isEqualTo(expected);
  }

  @Test
  void drainRunsWaitingWorkButLeavesTicksToOtherReplicas() throws Exception {
    lockers = builder -> builder.drainTimeout(Duration.ofMinutes(2));
    store.setPaused(JOB, true);
    Replica replica = replica().start(job(), once(time));
    replica.awaitVetoes(1);
    FutureTask<Boolean> drain =
        new FutureTask<>(
            () -> {
              SingletonJobListener.drain(replica.scheduler);
              return true;
            });
    Thread thread = new Thread(drain);
    thread.start();
    await(() -> thread.getState() == Thread.State.TIMED_WAITING);
    replica.scheduler.scheduleJob(job().getJobBuilder().withIdentity("ticking").build(), every(20));
    replica.awaitVetoes(10);

    store.setPaused(JOB, false);

    drain.get(60, TimeUnit.SECONDS);
    assertThat(firings()).containsExactly(time);
    assertThat(replica.scheduler.isInStandbyMode()).isTrue();
  }

  /** Has only the plug-in, and exits in the middle of a job. */
  public static class Exiting implements Job {
    private static final CountDownLatch STARTED = new CountDownLatch(1);

    @Override
    public void execute(JobExecutionContext context) throws JobExecutionException {
      STARTED.countDown();
      try {
        while (!context.getScheduler().isInStandbyMode()) {
          Thread.sleep(10);
        }
        Thread.sleep(1500);
      } catch (InterruptedException | SchedulerException e) {
        throw new JobExecutionException(e);
      }
      System.out.println("ended, held: " + Lease.current().orElseThrow().isHeld());
    }

    public static void main(String[] settings) throws Exception {
      Properties properties = new Properties();
      properties.load(new StringReader(String.join("\n", settings)));
      Scheduler scheduler = new StdSchedulerFactory(properties).getScheduler();
      scheduler.scheduleJob(
          JobBuilder.newJob(Exiting.class).withIdentity("billing").build(),
          TriggerBuilder.newTrigger().build());
      scheduler.start();
      STARTED.await();
      System.exit(0);
    }
  }

  @ParameterizedTest
  @CsvSource({"5m,", "5m, false", "100ms, true"})
  void pluginGivesAJobTheDrainTimeAndQuartzsWaitWhenTheJvmExits(
      String drainTimeout, Boolean hookWaits, @TempDir Path folder) throws Exception {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Exiting.class.getName(),
                "org.quartz.threadPool.threadCount=1",
                "org.quartz.plugin.soloist.class=" + SingletonJobPlugin.class.getName(),
                "org.quartz.plugin.soloist.url=memory:",
                "org.quartz.plugin.soloist.drainTimeout=" + drainTimeout));
    if (hookWaits != null) {
      command.add("org.quartz.plugin.hook.class=" + ShutdownHookPlugin.class.getName());
      command.add("org.quartz.plugin.hook.cleanShutdown=" + hookWaits);
    }
    Path output = folder.resolve("output");
    Process process =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      assertThat(process.waitFor(2, TimeUnit.MINUTES)).isTrue();
    } finally {
      process.destroyForcibly();
    }

    assertThat(output).content().contains("ended, held: true").doesNotContain("Exception");
  }

  @Test
  void runThatTheLockerCutsOffIsRepeatedLikeACrash() throws Exception {
    lockers = builder -> builder.drainTimeout(Duration.ZERO);
    body =
        context -> {
          if (runs.size() == 1) {
            proceed.await();
          }
        };
    Replica leaving = replica().start(job("soloist.maxAttempts", "2"), once(time));
    awaitRuns(1);
    replica().start(job("soloist.maxAttempts", "2"), once(time)).awaitVetoes(1);

    leaving.scheduler.shutdown(false);
    leaving.locker.close();

    awaitOutcome(Outcome.SUCCEEDED);
    assertThat(firings()).containsExactly(time, time);
    assertThat(runs.get(1).lease().attempt()).isEqualTo(2);
  }
}
