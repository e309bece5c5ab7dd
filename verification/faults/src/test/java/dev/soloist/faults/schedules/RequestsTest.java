package dev.soloist.faults.schedules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.soloist.LockAdmin;
import dev.soloist.faults.schedules.JobSpec.Scheduler;
import dev.soloist.jobs.JobRequest;
import dev.soloist.jobs.RequestOptions;
import dev.soloist.servers.EtcdServer;
import dev.soloist.servers.PostgresServer;
import dev.soloist.servers.RedisServer;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

/** Three JVMs, each with Spring and Quartz on three stores, share an operator's requests. */
@Isolated("Its JVMs and servers would starve the fault runs")
class RequestsTest {
  /** The jobs' newest firing. The next is half a day away. */
  private final Instant last =
      Instant.now().minus(12, ChronoUnit.HOURS).truncatedTo(ChronoUnit.HOURS);

  @TempDir Path folder;

  @Test
  void eachRequestedFiringRunsOnceAndInOrder() throws Exception {
    try (PostgresServer postgres = PostgresServer.launch();
        RedisServer redis = RedisServer.launch();
        EtcdServer etcd = EtcdServer.launch()) {
      String cron = "0 0 " + last.atOffset(ZoneOffset.UTC).getHour() + " * * ?";
      List<JobSpec> jobs = new ArrayList<>();
      for (String url : List.of(postgres.url(), redis.url(), etcd.url())) {
        for (Scheduler scheduler : Scheduler.values()) {
          jobs.add(new JobSpec("job-" + jobs.size(), url, scheduler, cron, Map.of()));
        }
      }
      try (Cluster cluster = new Cluster(folder, jobs)) {
        Cluster.start(cluster.launch("a", "b", "c"));
        askAndCheck(cluster, jobs);
      }
    }
  }

  private void askAndCheck(Cluster cluster, List<JobSpec> jobs) {
    await()
        .atMost(Cluster.PATIENCE)
        .until(() -> jobs.stream().allMatch(job -> declarers(cluster, job) == 3));
    List<Instant> days =
        IntStream.range(-4, 1).mapToObj(day -> last.plus(day, ChronoUnit.DAYS)).toList();
    RequestOptions options = RequestOptions.defaults();
    for (int twice = 0; twice < 2; twice++) {
      ask(cluster, jobs, (admin, name) -> admin.backfill(name, days.get(0), last, options));
    }
    ask(cluster, jobs, (admin, name) -> admin.rerun(name, days.get(2), options.withForce(true)));
    Map<JobSpec, JobRequest> triggers =
        ask(cluster, jobs, (admin, name) -> admin.trigger(name, options));

    triggers.forEach(
        (job, trigger) -> {
          List<Instant> expected = new ArrayList<>(days);
          expected.addAll(List.of(days.get(2), trigger.from()));
          assertThat(cluster.runs(job)).as("%s", job).extracting(Run::firing).isEqualTo(expected);
          assertThat(cluster.runs(job))
              .extracting(Run::attempt)
              .containsExactly(1, 1, 1, 1, 1, 2, 1);
        });
  }

  private static int declarers(Cluster cluster, JobSpec job) {
    return cluster.admin(job).registered(job.name()).stream()
        .flatMap(found -> found.schedules().stream())
        .mapToInt(schedule -> schedule.replicas().size())
        .sum();
  }

  /** Makes a request for each job, and waits until all have succeeded. */
  private static Map<JobSpec, JobRequest> ask(
      Cluster cluster, List<JobSpec> jobs, BiFunction<LockAdmin, String, JobRequest> request) {
    Map<JobSpec, JobRequest> asked = new HashMap<>();
    jobs.forEach(job -> asked.put(job, request.apply(cluster.admin(job), job.name())));
    asked.forEach(
        (job, made) ->
            await()
                .atMost(Cluster.PATIENCE)
                .untilAsserted(
                    () ->
                        assertThat(cluster.admin(job).request(job.name(), made.id()))
                            .map(JobRequest::state)
                            .as("%s", job)
                            .hasValue(JobRequest.State.SUCCEEDED)));
    return asked;
  }
}
