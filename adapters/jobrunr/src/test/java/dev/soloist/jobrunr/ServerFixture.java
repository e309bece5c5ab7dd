package dev.soloist.jobrunr;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.jobrunr.server.BackgroundJobServerConfiguration.usingStandardBackgroundJobServerConfiguration;

import dev.soloist.Lease;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.MemoryLockStore;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.LockStore;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.jobrunr.jobs.Job;
import org.jobrunr.jobs.JobDetails;
import org.jobrunr.jobs.JobParameter;
import org.jobrunr.jobs.mappers.JobMapper;
import org.jobrunr.jobs.states.FailedState;
import org.jobrunr.jobs.states.JobState;
import org.jobrunr.jobs.states.StateName;
import org.jobrunr.server.BackgroundJobServer;
import org.jobrunr.server.BackgroundJobServerConfiguration;
import org.jobrunr.server.JobActivator;
import org.jobrunr.storage.InMemoryStorageProvider;
import org.jobrunr.utils.mapper.JsonMapper;
import org.jobrunr.utils.mapper.jackson.JacksonJsonMapper;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Real JobRunr servers on one in-memory storage, with a link to the lock store that can be cut. */
public abstract class ServerFixture {
  static final Duration FAST_POLL = Duration.ofMillis(200);
  static final JsonMapper JSON = new JacksonJsonMapper();

  final LockStore store = new MemoryLockStore();
  final InMemoryStorageProvider storage = new InMemoryStorageProvider();
  final Locker locker = Locker.builder(link()).build();
  final List<BackgroundJobServer> servers = new CopyOnWriteArrayList<>();
  final Map<Class<?>, Object> beans = new ConcurrentHashMap<>();
  final List<Run> runs = new CopyOnWriteArrayList<>();
  final CountDownLatch proceed = new CountDownLatch(1);
  final AtomicInteger acquires = new AtomicInteger();
  volatile Body body = () -> {};
  volatile Runnable afterAcquire = () -> {};
  volatile boolean storeDown;
  volatile boolean takenByOutsider;

  final JobActivator activator =
      new JobActivator() {
        @Override
        public <T> T activateJob(Class<T> type) {
          return type.cast(beans.get(type));
        }
      };

  interface Body {
    void run() throws Exception;
  }

  /** One call of a job; the lease is null if it ran unguarded. */
  record Run(Lease lease) {}

  /** The jobs that most tests use. */
  public class Billing {
    @JobMutex("invoice-%0")
    public void invoice(String customer) throws Exception {
      work();
    }

    @JobMutex("invoice-%1")
    public void refund(int cents, String customer) throws Exception {
      work();
    }

    @JobMutex(value = "export", permits = 2)
    public void export() throws Exception {
      work();
    }

    @JobMutex(value = "bounded", maxHold = "2s")
    public void bounded() throws Exception {
      work();
    }

    @JobMutex(value = "calm", lease = "3s", interruptOnLoss = false)
    public void calm() throws Exception {
      work();
    }

    @JobMutex(value = "short", lease = "3s")
    public void shortLease() throws Exception {
      work();
    }

    public void plain() throws Exception {
      work();
    }
  }

  void work() throws Exception {
    runs.add(new Run(Lease.current().orElse(null)));
    body.run();
  }

  LockStore link() {
    return (LockStore)
        Proxy.newProxyInstance(
            LockStore.class.getClassLoader(),
            new Class<?>[] {LockStore.class},
            (proxy, method, arguments) -> {
              boolean acquire = method.getName().equals("acquire");
              try {
                if (storeDown && acquire) {
                  throw LockStoreException.refused("the link is cut", null);
                }
                if (takenByOutsider && acquire) {
                  return new AcquireResult.Busy(null, null, false);
                }
                return method.invoke(store, arguments);
              } catch (InvocationTargetException e) {
                throw e.getCause();
              } finally {
                if (acquire) {
                  acquires.incrementAndGet();
                  afterAcquire.run();
                }
              }
            });
  }

  @BeforeEach
  void setUpStorage() {
    storage.setJobMapper(new JobMapper(JSON));
    beans.put(Billing.class, new Billing());
  }

  @AfterEach
  void stopWithNoLeaseLeft() {
    proceed.countDown();
    try {
      servers.forEach(BackgroundJobServer::stop);
      await(() -> locker.heldLeases() == 0);
    } finally {
      locker.close();
      storage.close();
    }
  }

  /** A stall of a loaded machine must not make JobRunr take a job for an orphan. */
  static BackgroundJobServerConfiguration configuration(int workers, Duration poll) {
    return usingStandardBackgroundJobServerConfiguration()
        .andWorkerCount(workers)
        .andPollInterval(poll)
        .andServerTimeoutPollIntervalMultiplicand(1000);
  }

  BackgroundJobServer bareServer(int workers, Duration poll) {
    BackgroundJobServer server =
        new BackgroundJobServer(storage, JSON, activator, configuration(workers, poll));
    servers.add(server);
    return server;
  }

  BackgroundJobServer start(int workers, Duration poll) {
    BackgroundJobServer server = bareServer(workers, poll);
    JobMutexFilter.install(server, locker);
    server.start();
    return server;
  }

  BackgroundJobServer start(int workers) {
    return start(workers, FAST_POLL);
  }

  /** A job without retries, so that any failure is final. */
  static Job job(Class<?> type, String method, Object... arguments) {
    List<JobParameter> parameters = Arrays.stream(arguments).map(JobParameter::new).toList();
    Job job = new Job(new JobDetails(type.getName(), null, method, parameters));
    job.setJobName(method);
    job.setAmountOfRetries(0);
    return job;
  }

  UUID enqueue(Class<?> type, String method, Object... arguments) {
    return storage.save(job(type, method, arguments)).getId();
  }

  UUID enqueue(String method, Object... arguments) {
    return enqueue(Billing.class, method, arguments);
  }

  /** On virtual threads, the error that one test provokes in a worker would reach every wait. */
  static ConditionFactory patiently() {
    return Awaitility.await()
        .dontCatchUncaughtExceptions()
        .pollInterval(Duration.ofMillis(20))
        .atMost(Duration.ofSeconds(60));
  }

  static void await(Callable<Boolean> condition) {
    patiently().until(condition);
  }

  Job awaitState(UUID id, StateName state) {
    return patiently().until(() -> storage.getJobById(id), job -> job.hasState(state));
  }

  String awaitFailure(UUID id) {
    return awaitState(id, StateName.FAILED).<FailedState>getJobState().getExceptionMessage();
  }

  void awaitCleanSuccess(UUID id) {
    assertThat(history(awaitState(id, StateName.SUCCEEDED)))
        .containsExactly(StateName.ENQUEUED, StateName.PROCESSING, StateName.SUCCEEDED);
  }

  void awaitMoreTries(int count) {
    int target = acquires.get() + count;
    await(() -> acquires.get() >= target);
  }

  static List<StateName> history(Job job) {
    return job.getJobStates().stream().map(JobState::getName).toList();
  }

  /** Makes jobs wait until the test lets them proceed. */
  void holdJobs() {
    body = () -> assertThat(proceed.await(90, SECONDS)).isTrue();
  }

  List<String> lockNames() {
    return runs.stream().map(run -> run.lease() == null ? "none" : run.lease().name()).toList();
  }
}
