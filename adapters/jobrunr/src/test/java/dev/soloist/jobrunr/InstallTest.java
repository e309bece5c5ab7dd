package dev.soloist.jobrunr;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Locker;
import java.io.IOException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import org.jobrunr.configuration.JobRunr;
import org.jobrunr.jobs.Job;
import org.jobrunr.server.BackgroundJobPerformer;
import org.jobrunr.server.BackgroundJobPerformerFactory;
import org.jobrunr.server.BackgroundJobServer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InstallTest extends ServerFixture {

  @Test
  void testsRunOnTheVersionThatTheBuildNames() {
    assertThat(Job.class.getProtectionDomain().getCodeSource().getLocation().getPath())
        .endsWith("jobrunr-" + System.getProperty("expected.jobrunr.version") + ".jar");
  }

  @Test
  void oneLineOfTheFluentSetUpInstallsIt() {
    var jobRunr =
        JobRunr.configure()
            .useJobActivator(activator)
            .useStorageProvider(storage)
            .withJobFilter(new JobMutexFilter(locker))
            .useBackgroundJobServer(configuration(1, FAST_POLL))
            .initialize();
    servers.add(jobRunr.getBackgroundJobServer());

    awaitCleanSuccess(jobRunr.getJobScheduler().<Billing>enqueue(b -> b.invoice("acme")).asUUID());

    assertThat(lockNames()).containsExactly("invoice-acme");
  }

  @Test
  void serverWithoutTheFilterFailsAnnotatedJobsAndRunsTheOthers() {
    bareServer(1, FAST_POLL).start();

    assertThat(awaitFailure(enqueue("invoice", "acme"))).contains("new JobMutexFilter(locker)");
    awaitCleanSuccess(enqueue("plain"));

    assertThat(lockNames()).containsExactly("none");
  }

  @Test
  void runningServerIsRefused() {
    BackgroundJobServer server = bareServer(1, FAST_POLL);
    server.start();
    awaitCleanSuccess(enqueue("plain"));

    assertThatThrownBy(() -> JobMutexFilter.install(server, locker))
        .hasMessageContaining("before it starts");
  }

  @Test
  void twoLockersOnOneServerFailTheJob() {
    try (Locker other = Locker.open("memory:?namespace=" + UUID.randomUUID())) {
      BackgroundJobServer server = bareServer(1, FAST_POLL);
      JobMutexFilter.install(server, locker);
      JobMutexFilter.install(server, other);
      server.start();

      assertThat(awaitFailure(enqueue("invoice", "acme"))).contains("different lockers");
    }
  }

  public static class Rival implements BackgroundJobPerformerFactory {
    @Override
    public int getPriority() {
      return Integer.MAX_VALUE;
    }

    @Override
    public BackgroundJobPerformer newBackgroundJobPerformer(BackgroundJobServer server, Job job) {
      return new BackgroundJobPerformer(server, job);
    }
  }

  @Test
  void factoryWithAHigherPriorityStopsTheSetUp(@TempDir Path folder) throws IOException {
    Path services =
        Files.write(
            folder.resolve("services"),
            List.of(MutexPerformerFactory.class.getName(), Rival.class.getName()));
    List<URL> files = List.of(services.toUri().toURL());

    assertThatThrownBy(() -> withFactories(files, () -> new JobMutexFilter(locker)))
        .hasMessageContainingAll("no effect", Rival.class.getName());
  }

  @Test
  void jarThatLostTheServiceFileStopsTheSetUp() {
    assertThatThrownBy(() -> withFactories(List.of(), () -> new JobMutexFilter(locker)))
        .hasMessageContainingAll("no effect", "META-INF/services");
  }

  @Test
  void serverThatWasMadeWithoutTheFactoryNeverRunsAnAnnotatedJob() {
    BackgroundJobServer server = withFactories(List.of(), () -> bareServer(1, FAST_POLL));
    JobMutexFilter.install(server, locker);
    UUID guarded = enqueue("invoice", "acme");
    server.start();
    await(() -> storage.getJobById(guarded).getVersion() > 1);

    awaitCleanSuccess(enqueue("plain"));

    assertThat(runs).hasSize(1);
  }

  private static <T> T withFactories(List<URL> serviceFiles, Supplier<T> action) {
    Thread thread = Thread.currentThread();
    ClassLoader original = thread.getContextClassLoader();
    thread.setContextClassLoader(
        new ClassLoader(original) {
          @Override
          public Enumeration<URL> getResources(String name) throws IOException {
            return name.endsWith(BackgroundJobPerformerFactory.class.getName())
                ? Collections.enumeration(serviceFiles)
                : super.getResources(name);
          }
        });
    try {
      return action.get();
    } finally {
      thread.setContextClassLoader(original);
    }
  }
}
