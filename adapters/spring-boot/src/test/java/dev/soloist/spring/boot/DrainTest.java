package dev.soloist.spring.boot;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Lease;
import dev.soloist.Locker;
import dev.soloist.Outcome;
import dev.soloist.RunRecord;
import dev.soloist.jobrunr.JobMutex;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.jobrunr.jobs.Job;
import org.jobrunr.jobs.JobDetails;
import org.jobrunr.jobs.mappers.JobMapper;
import org.jobrunr.server.BackgroundJobServer;
import org.jobrunr.server.BackgroundJobServerConfiguration;
import org.jobrunr.server.JobActivator;
import org.jobrunr.storage.InMemoryStorageProvider;
import org.jobrunr.storage.StorageProvider;
import org.jobrunr.utils.mapper.JsonMapper;
import org.jobrunr.utils.mapper.JsonMapperFactory;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.quartz.JobBuilder;
import org.quartz.JobDetail;
import org.quartz.JobExecutionContext;
import org.quartz.JobExecutionException;
import org.quartz.JobKey;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.Trigger;
import org.quartz.TriggerBuilder;
import org.quartz.impl.StdSchedulerFactory;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/** The application closes while a job of Quartz or JobRunr runs. */
public class DrainTest extends BootFixture {

  /** Outlasts the start of the shutdown by longer than anything but a drain would wait. */
  @Order(Ordered.HIGHEST_PRECEDENCE)
  public static class Work implements ApplicationListener<ContextClosedEvent> {
    final CountDownLatch started = new CountDownLatch(1);
    final CompletableFuture<String> end = new CompletableFuture<>();
    private final CountDownLatch closing = new CountDownLatch(1);
    private final ApplicationContext beans;
    volatile Duration length = Duration.ofSeconds(3);

    Work(ApplicationContext beans) {
      this.beans = beans;
    }

    @JobMutex("billing")
    public void run() throws InterruptedException {
      Pool pool = beans.getBean(Pool.class);
      started.countDown();
      try {
        closing.await();
        Thread.sleep(length.toMillis());
      } catch (InterruptedException e) {
        end.complete("interrupted");
        throw e;
      }
      end.complete(
          (Lease.current().orElseThrow().isHeld() ? "held" : "lost")
              + (pool.closed ? ", pool closed" : ""));
    }

    @Override
    public void onApplicationEvent(ContextClosedEvent event) {
      closing.countDown();
    }
  }

  /** Made last, so destroyed first. */
  @Lazy
  static class Pool implements DisposableBean {
    volatile boolean closed;

    @Override
    public void destroy() {
      closed = true;
    }
  }

  public static class Billing implements org.quartz.Job {
    @Override
    public void execute(JobExecutionContext context) throws JobExecutionException {
      try {
        ((Work) context.getMergedJobDataMap().get("work")).run();
      } catch (InterruptedException e) {
        throw new JobExecutionException("stopped");
      }
    }
  }

  @Import({Work.class, Pool.class})
  static class QuartzOfBoot {
    @Bean
    JobDetail billing(Work work) {
      JobDetail job =
          JobBuilder.newJob(Billing.class).withIdentity("billing").storeDurably().build();
      job.getJobDataMap().put("work", work);
      return job;
    }

    @Bean
    Trigger now() {
      return TriggerBuilder.newTrigger().forJob("billing").build();
    }
  }

  @Import(QuartzOfBoot.class)
  static class OwnQuartz {
    @Bean(initMethod = "start")
    Scheduler own(JobDetail job, Trigger trigger) throws SchedulerException {
      Properties settings = new Properties();
      settings.put("org.quartz.scheduler.instanceName", UUID.randomUUID().toString());
      settings.put("org.quartz.threadPool.threadCount", "1");
      Scheduler scheduler = new StdSchedulerFactory(settings).getScheduler();
      scheduler.scheduleJob(job, trigger);
      return scheduler;
    }
  }

  @Import({Work.class, Pool.class})
  static class JobRunr {
    @Bean(destroyMethod = "stop")
    BackgroundJobServer server(ApplicationContext beans) {
      JsonMapper json = JsonMapperFactory.createJsonMapper();
      StorageProvider storage = new InMemoryStorageProvider();
      storage.setJobMapper(new JobMapper(json));
      storage.save(new Job(new JobDetails(Work.class.getName(), null, "run", List.of())));
      JobActivator activator = beans::getBean;
      return new BackgroundJobServer(
          storage,
          json,
          activator,
          BackgroundJobServerConfiguration.usingStandardBackgroundJobServerConfiguration()
              .andPollInterval(Duration.ofMillis(200))
              .andServerTimeoutPollIntervalMultiplicand(1000)
              .andInterruptJobsAwaitDurationOnStopBackgroundJobServer(
                  beans.getEnvironment().getProperty("wait", Duration.class, Duration.ZERO))
              .andWorkerCount(1));
    }

    @Bean
    ApplicationListener<ApplicationReadyEvent> starter(BackgroundJobServer server) {
      return event -> server.start();
    }
  }

  /** Also keeps the memory store, which ends with its last locker. */
  @AutoClose private final Locker rival = rival("memory:");

  private App app(Class<?> scheduler) {
    App app = super.app(scheduler);
    return scheduler == QuartzOfBoot.class ? app.auto("QuartzAuto") : app;
  }

  private static String closeDuringTheJob(ConfigurableApplicationContext context) throws Exception {
    Work work = context.getBean(Work.class);
    assertThat(work.started.await(60, SECONDS)).isTrue();
    context.close();
    return work.end.get(60, SECONDS);
  }

  @ParameterizedTest
  @ValueSource(classes = {QuartzOfBoot.class, OwnQuartz.class, JobRunr.class})
  void jobGetsTheDrainTimeBeforeAnyBeanIsDestroyed(Class<?> scheduler) throws Exception {
    var context =
        app(scheduler)
            .start(
                MEMORY,
                "soloist.drain-timeout=5m",
                "spring.lifecycle.timeout-per-shutdown-phase=100ms");

    assertThat(closeDuringTheJob(context)).isEqualTo("held");
  }

  @ParameterizedTest
  @ValueSource(classes = {QuartzOfBoot.class, JobRunr.class})
  void jobKeepsItsLockForAsLongAsItsSchedulerWaits(Class<?> scheduler) throws Exception {
    var context =
        app(scheduler)
            .start(
                MEMORY,
                "soloist.drain-timeout=100ms",
                "spring.quartz.wait-for-jobs-to-complete-on-shutdown=true",
                "wait=5m");

    assertThat(closeDuringTheJob(context)).startsWith("held");
  }

  @ParameterizedTest
  @ValueSource(classes = {QuartzOfBoot.class, OwnQuartz.class})
  void quartzJobThatOutlastsTheDrainTimeStaysUnfinished(Class<?> scheduler) throws Exception {
    var context = app(scheduler).start(MEMORY, "soloist.drain-timeout=100ms");
    context.getBean(Work.class).length = Duration.ofMinutes(1);

    assertThat(closeDuringTheJob(context)).isEqualTo("interrupted");
    eventually(() -> rival.admin().inspect("billing").holders().isEmpty());
    assertThat(rival.admin().inspect("billing").runs())
        .extracting(RunRecord::outcome)
        .containsExactly(Outcome.UNFINISHED);
  }

  @Test
  void oneOffWorkThatWaitsInMemoryRunsBeforeTheEnd() throws Exception {
    var context = app(QuartzOfBoot.class).start(MEMORY, "soloist.drain-timeout=5m");
    Scheduler scheduler = context.getBean(Scheduler.class);
    assertThat(context.getBean(Work.class).started.await(60, SECONDS)).isTrue();
    context.getBean(Work.class).length = Duration.ZERO;
    scheduler.triggerJob(JobKey.jobKey("billing"));
    eventually(() -> output().contains("is tried again"));

    context.close();

    assertThat(rival.admin().inspect("billing").runs())
        .extracting(RunRecord::outcome)
        .containsExactly(Outcome.SUCCEEDED, Outcome.SUCCEEDED);
  }
}
