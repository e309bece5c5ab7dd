package dev.soloist.spring.boot;

import dev.soloist.JobGuard;
import dev.soloist.JobOptions;
import dev.soloist.jobs.JobRegistration;
import dev.soloist.jobs.Schedule;
import dev.soloist.jobs.ScheduledJob;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;

class JobMetersTest extends BootFixture {
  private static final Duration PERIOD = Duration.ofMillis(100);

  static class Metrics {
    @Bean
    MeterRegistry meterRegistry() {
      return new SimpleMeterRegistry();
    }
  }

  @Test
  void overdueJobsMissedFiringsAndExhaustedRetriesReachTheApplicationsRegistry() {
    var context = app(Metrics.class).start(MEMORY);
    MeterRegistry meters = context.getBean(MeterRegistry.class);
    JobGuard jobs = locker(context).jobs();
    Schedule schedule = Schedule.fixedRate(PERIOD);
    JobOptions options =
        JobOptions.defaults().withStartWithin(PERIOD).withRetries(1).withRetryBackoff(PERIOD);

    // A firing at the very start would go to the launcher, and later ones would wait for it.
    Instant betweenFirings = schedule.next(Instant.now()).orElseThrow().plus(PERIOD.dividedBy(2));
    JobRegistration billing =
        jobs.register(
            ScheduledJob.of("billing", schedule, options).withStart(betweenFirings), firing -> {});
    eventually(() -> has(meters, "soloist.job.overdue", "billing"));
    billing
        .begin(schedule.firing(schedule.next(Instant.now().minus(PERIOD)).orElseThrow()))
        .execute(lease -> {});
    eventually(() -> has(meters, "soloist.job.missed", "billing"));

    jobs.schedule(
        ScheduledJob.of("flaky", Schedule.fixedDelay(Duration.ofHours(1)), options),
        task -> new Thread(task).start(),
        lease -> {
          throw new IllegalStateException("declined");
        });
    eventually(() -> has(meters, "soloist.job.retries.exhausted", "flaky"));
  }

  private static boolean has(MeterRegistry meters, String meter, String job) {
    return meters.find(meter).tag("name", job).meter() != null;
  }
}
