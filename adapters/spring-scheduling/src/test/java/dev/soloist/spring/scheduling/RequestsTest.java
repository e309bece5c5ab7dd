package dev.soloist.spring.scheduling;

import static dev.soloist.spring.scheduling.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.jobs.JobRequest;
import dev.soloist.jobs.RequestOptions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.scheduling.annotation.Scheduled;

class RequestsTest {
  @AutoClose final Cluster cluster = new Cluster();
  final Runs runs = new Runs();

  record Polling(Runnable body) {
    @Scheduled(fixedDelayString = "1d", initialDelayString = "1d")
    @SingletonJob(name = "job")
    void run() {
      body.run();
    }
  }

  @Test
  void aTriggerRunsAJobWithAFixedDelayEvenDuringItsInitialDelay() {
    cluster.annotated(new Polling(runs));
    eventually().until(() -> cluster.admin().registered("job").isPresent());

    JobRequest request = cluster.admin().trigger("job", RequestOptions.defaults());

    eventually()
        .untilAsserted(
            () ->
                assertThat(cluster.admin().request("job", request.id()))
                    .map(JobRequest::state)
                    .hasValue(JobRequest.State.SUCCEEDED));
    assertThat(runs.firings()).containsExactly(request.from());
  }
}
