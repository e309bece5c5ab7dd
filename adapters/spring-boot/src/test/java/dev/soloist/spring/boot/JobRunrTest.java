package dev.soloist.spring.boot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.jobrunr.JobMutex;
import java.time.Duration;
import java.util.List;
import org.jobrunr.jobs.Job;
import org.jobrunr.jobs.JobDetails;
import org.jobrunr.jobs.JobParameter;
import org.jobrunr.jobs.mappers.JobMapper;
import org.jobrunr.server.BackgroundJobServer;
import org.jobrunr.server.BackgroundJobServerConfiguration;
import org.jobrunr.server.JobActivator;
import org.jobrunr.storage.InMemoryStorageProvider;
import org.jobrunr.storage.StorageProvider;
import org.jobrunr.utils.mapper.JsonMapper;
import org.jobrunr.utils.mapper.JsonMapperFactory;
import org.junit.jupiter.api.Test;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

public class JobRunrTest extends BootFixture {

  public static class Invoices {
    private final Runs runs;

    Invoices(Runs runs) {
      this.runs = runs;
    }

    @JobMutex("invoice-%0")
    public void send(String customer) {
      runs.record("invoice");
    }
  }

  /** As JobRunr's starter has it: a server bean that starts when the application is ready. */
  @Import({Runs.class, Invoices.class})
  static class Server {
    private final JsonMapper json = JsonMapperFactory.createJsonMapper();

    @Bean
    StorageProvider storage() {
      StorageProvider storage = new InMemoryStorageProvider();
      storage.setJobMapper(new JobMapper(json));
      storage.save(
          new Job(
              new JobDetails(
                  Invoices.class.getName(), null, "send", List.of(new JobParameter("acme")))));
      return storage;
    }

    @Bean(destroyMethod = "stop")
    BackgroundJobServer server(StorageProvider storage, ApplicationContext beans) {
      JobActivator activator = beans::getBean;
      return new BackgroundJobServer(
          storage,
          json,
          activator,
          BackgroundJobServerConfiguration.usingStandardBackgroundJobServerConfiguration()
              .andPollInterval(Duration.ofMillis(200))
              .andWorkerCount(1));
    }

    @Bean
    ApplicationListener<ApplicationReadyEvent> starter(BackgroundJobServer server) {
      return event -> server.start();
    }
  }

  @Test
  void serverBeanRunsJobsUnderTheirMutex() {
    assertThat(Runs.of(app(Server.class).start(MEMORY), 1).names).containsExactly("invoice-acme");
  }

  public static class Wrong {
    @JobMutex("invoice-%1")
    public void send(String customer) {}
  }

  @Test
  void wrongAnnotationStopsStartUp() {
    assertThatThrownBy(() -> app(Wrong.class).start(MEMORY)).hasStackTraceContaining("Wrong.send");
  }
}
