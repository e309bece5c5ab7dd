package dev.soloist.spring.boot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.ZoneOffset.UTC;

import dev.soloist.JobOptions;
import dev.soloist.Lease;
import dev.soloist.Locker;
import dev.soloist.jobs.CatchUp;
import dev.soloist.spring.scheduling.DynamicJobs;
import dev.soloist.spring.scheduling.SingletonTask;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.autoconfigure.task.TaskSchedulingAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.scheduling.annotation.EnableScheduling;

/** An application in a JVM of its own. It answers each line of its input, and prints its runs. */
@EnableScheduling
@Import({OwnLockerTest.Registries.class, DynamicJobsTest.Tenants.class})
@ImportAutoConfiguration({TaskSchedulingAutoConfiguration.class, SoloistAutoConfiguration.class})
class TenantService {
  @Bean
  @ConditionalOnProperty("own.url")
  Locker locker(@Value("${own.url}") String url) {
    return Locker.open(url);
  }

  public static void main(String[] args) throws IOException {
    try (ConfigurableApplicationContext context = SpringApplication.run(TenantService.class, args);
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8))) {
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        System.out.println("= " + answer(context, line.split(" ", -1)));
      }
    }
  }

  private static Object answer(ConfigurableApplicationContext context, String[] words) {
    DynamicJobs jobs = context.getBean(DynamicJobs.class);
    switch (words[0]) {
      case "often" ->
          jobs.scheduleAtFixedRate(
              task(words[1]).withOptions(JobOptions.defaults().withCatchUp(CatchUp.ALL)),
              Duration.ofMillis(500));
      case "rarely" -> jobs.scheduleCron(task(words[1]), "0 0 0 29 2 *", UTC);
      case "many" -> {
        for (int i = 0; i < Integer.parseInt(words[1]); i++) {
          jobs.scheduleAtFixedRate(task("many-" + i), Duration.ofDays(3650));
        }
      }
      case "remove" -> jobs.remove(words[1]);
      case "threads" -> {
        return ManagementFactory.getThreadMXBean().getPeakThreadCount();
      }
      case "spans" -> {
        return context.getBean(OwnLockerTest.Registries.class).spans;
      }
      case "counted" -> {
        return context.getBean(MeterRegistry.class).find("soloist.job.runs").counters().stream()
            .mapToDouble(Counter::count)
            .sum();
      }
      default -> throw new IllegalArgumentException(words[0]);
    }
    return 0;
  }

  private static SingletonTask task(String name) {
    return SingletonTask.named(
        name,
        () ->
            System.out.println(
                "ran " + name + " " + Lease.current().orElseThrow().firing().orElseThrow()));
  }
}
