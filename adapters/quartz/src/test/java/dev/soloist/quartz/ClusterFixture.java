package dev.soloist.quartz;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Lease;
import dev.soloist.LockStatus;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.LockerBuilder;
import dev.soloist.MemoryLockStore;
import dev.soloist.Outcome;
import dev.soloist.RunRecord;
import dev.soloist.spi.LockStore;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Date;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.TimeZone;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.quartz.CronScheduleBuilder;
import org.quartz.DisallowConcurrentExecution;
import org.quartz.Job;
import org.quartz.JobBuilder;
import org.quartz.JobDetail;
import org.quartz.JobExecutionContext;
import org.quartz.JobExecutionException;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.SimpleScheduleBuilder;
import org.quartz.Trigger;
import org.quartz.TriggerBuilder;
import org.quartz.impl.SchedulerRepository;
import org.quartz.impl.StdSchedulerFactory;
import org.quartz.listeners.JobListenerSupport;
import org.quartz.utils.ConnectionProvider;
import org.quartz.utils.DBConnectionManager;

/** Real Quartz schedulers as replicas, each with a locker and a link to one store. */
abstract class ClusterFixture {
  static final String JOB = "billing";
  private static final Logger LOGGER = Logger.getLogger(SingletonJobListener.class.getName());

  final LockStore store = new MemoryLockStore();
  final List<Run> runs = new CopyOnWriteArrayList<>();
  final List<String> log = new CopyOnWriteArrayList<>();
  final CountDownLatch proceed = new CountDownLatch(1);
  final List<Replica> replicas = new CopyOnWriteArrayList<>();
  volatile Body body = context -> {};
  UnaryOperator<LockerBuilder> lockers = UnaryOperator.identity();

  private final Handler handler =
      new Handler() {
        @Override
        public void publish(LogRecord record) {
          log.add(record.getMessage());
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
      };

  interface Body {
    void run(JobExecutionContext context) throws Exception;
  }

  /** One call of a job; the lease is null if it ran unguarded. */
  record Run(JobExecutionContext context, Lease lease) {
    Instant firing() {
      return lease.firing().orElseThrow();
    }
  }

  public static class PlainJob implements Job {
    @Override
    public void execute(JobExecutionContext context) throws JobExecutionException {
      try {
        ClusterFixture test = (ClusterFixture) context.getScheduler().getContext().get("test");
        test.runs.add(new Run(context, Lease.current().orElse(null)));
        test.body.run(context);
      } catch (JobExecutionException | RuntimeException e) {
        throw e;
      } catch (Exception e) {
        throw new JobExecutionException(e);
      }
    }
  }

  @DisallowConcurrentExecution
  public static class SerialJob extends PlainJob {}

  final class Replica {
    final AtomicInteger vetoes = new AtomicInteger();
    final Scheduler scheduler;
    final Locker locker;
    volatile boolean storeDown;

    Replica(Properties settings) throws SchedulerException {
      Properties properties = new Properties();
      properties.setProperty("org.quartz.scheduler.instanceName", UUID.randomUUID().toString());
      properties.setProperty("org.quartz.threadPool.threadCount", "3");
      // As in Quartz's own quartz.properties. Without that file it is 5 s, which a slow start
      // takes.
      properties.setProperty("org.quartz.jobStore.misfireThreshold", "60000");
      properties.putAll(settings);
      if (Boolean.parseBoolean(properties.getProperty("org.quartz.jobStore.isClustered"))) {
        properties.setProperty("org.quartz.scheduler.instanceId", "node-" + replicas.size());
      }
      scheduler = new StdSchedulerFactory(properties).getScheduler();
      // The nodes of a Quartz cluster have one name.
      SchedulerRepository.getInstance().remove(scheduler.getSchedulerName());
      scheduler.getContext().put("test", ClusterFixture.this);
      scheduler
          .getListenerManager()
          .addJobListener(
              new OtherJobListener() {
                @Override
                public void jobExecutionVetoed(JobExecutionContext context) {
                  vetoes.incrementAndGet();
                }
              });
      locker = lockers.apply(Locker.builder(link())).build();
      replicas.add(this);
    }

    private LockStore link() {
      Set<String> remote = Set.of("acquire", "renew", "release", "inspect");
      return (LockStore)
          Proxy.newProxyInstance(
              LockStore.class.getClassLoader(),
              new Class<?>[] {LockStore.class},
              (proxy, method, arguments) -> {
                if (storeDown && remote.contains(method.getName())) {
                  throw LockStoreException.refused("the link is cut", null);
                }
                try {
                  return method.getName().equals("close") ? null : method.invoke(store, arguments);
                } catch (InvocationTargetException e) {
                  throw e.getCause();
                }
              });
    }

    Replica guard() throws SchedulerException {
      SingletonJobListener.register(scheduler, locker);
      return this;
    }

    Replica start(JobDetail job, Trigger... triggers) throws SchedulerException {
      scheduler.scheduleJob(job, Set.of(triggers), false);
      scheduler.start();
      return this;
    }

    void awaitVetoes(int count) {
      await(() -> vetoes.get() >= count);
    }
  }

  static class OtherJobListener extends JobListenerSupport {
    private final String name = UUID.randomUUID().toString();

    @Override
    public String getName() {
      return name;
    }
  }

  @BeforeEach
  void captureLog() {
    LOGGER.addHandler(handler);
  }

  @AfterEach
  void shutDownWithNoLeaseLeft() throws SchedulerException {
    proceed.countDown();
    try {
      for (Replica replica : replicas) {
        replica.storeDown = false;
        replica.scheduler.shutdown(true);
      }
      await(() -> replicas.stream().allMatch(replica -> replica.locker.heldLeases() == 0));
    } finally {
      replicas.forEach(replica -> replica.locker.close());
      LOGGER.removeHandler(handler);
    }
  }

  Replica unguarded(String... settings) throws SchedulerException {
    Properties properties = new Properties();
    for (int i = 0; i < settings.length; i += 2) {
      properties.setProperty("org.quartz." + settings[i], settings[i + 1]);
    }
    return new Replica(properties);
  }

  Replica replica(String... settings) throws SchedulerException {
    return unguarded(settings).guard();
  }

  /** Returns the settings of schedulers that share a new database. */
  static String[] jdbcJobStore(boolean clustered) throws SQLException {
    String database = createDatabase();
    return new String[] {
      "scheduler.instanceName",
      database,
      "scheduler.idleWaitTime",
      "1000",
      "jobStore.class",
      "org.quartz.impl.jdbcjobstore.JobStoreTX",
      "jobStore.dataSource",
      database,
      "jobStore.isClustered",
      String.valueOf(clustered)
    };
  }

  private static String createDatabase() throws SQLException {
    String name = UUID.randomUUID().toString();
    String url = "jdbc:h2:mem:" + name + ";DB_CLOSE_DELAY=-1;LOCK_TIMEOUT=60000";
    try (Connection connection = DriverManager.getConnection(url);
        Statement statement = connection.createStatement()) {
      statement.execute("RUNSCRIPT FROM 'classpath:org/quartz/impl/jdbcjobstore/tables_h2.sql'");
    }
    DBConnectionManager.getInstance()
        .addConnectionProvider(
            name,
            new ConnectionProvider() {
              @Override
              public Connection getConnection() throws SQLException {
                return DriverManager.getConnection(url);
              }

              @Override
              public void shutdown() {}

              @Override
              public void initialize() {}
            });
    return name;
  }

  /** A job with job data, given as keys and values in turn. */
  static JobDetail job(Class<? extends Job> type, String... data) {
    JobBuilder job = JobBuilder.newJob(type).withIdentity(JOB);
    for (int i = 0; i < data.length; i += 2) {
      job.usingJobData(data[i], data[i + 1]);
    }
    return job.build();
  }

  static JobDetail job(String... data) {
    return job(PlainJob.class, data);
  }

  static Instant now() {
    return Instant.now().truncatedTo(ChronoUnit.MILLIS);
  }

  static TriggerBuilder<Trigger> from(Instant start) {
    return TriggerBuilder.newTrigger().startAt(Date.from(start));
  }

  static Trigger once(Instant time) {
    return from(time).build();
  }

  static Trigger every(int millis) {
    return from(now())
        .withSchedule(
            SimpleScheduleBuilder.simpleSchedule()
                .withIntervalInMilliseconds(millis)
                .repeatForever())
        .build();
  }

  static CronScheduleBuilder dailyAt(Instant tick) {
    LocalTime time = LocalTime.ofInstant(tick, ZoneOffset.UTC);
    return CronScheduleBuilder.cronSchedule(
            time.getSecond() + " " + time.getMinute() + " " + time.getHour() + " * * ?")
        .inTimeZone(TimeZone.getTimeZone("UTC"));
  }

  static void await(Callable<Boolean> condition) {
    Awaitility.await()
        .pollInterval(Duration.ofMillis(20))
        .atMost(Duration.ofSeconds(60))
        .until(condition);
  }

  void awaitRuns(int count) {
    await(() -> runs.size() >= count);
  }

  void awaitLog(String text) {
    await(() -> log.stream().anyMatch(line -> line.contains(text)));
  }

  void awaitOutcome(Outcome outcome) {
    await(() -> status().runs().stream().map(RunRecord::outcome).anyMatch(outcome::equals));
  }

  LockStatus status() {
    return store.inspect(JOB);
  }

  /** Makes the job wait until the test lets it proceed. */
  void holdJobs() {
    body = context -> assertThat(proceed.await(90, SECONDS)).isTrue();
  }

  List<Instant> firings() {
    return runs.stream().map(Run::firing).toList();
  }
}
