package dev.soloist.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.JobRun;
import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class RegistryTest extends Replicas {

  @Test
  void showsTheScheduleOptionsNextFiringAndLiveReplicas() {
    Schedule nightly = Schedule.daily(LocalTime.of(2, 0), ZoneOffset.UTC);
    start("a").schedule(nightly, ALL.withRetries(3));
    Node stopped = start("b").schedule(nightly, ALL.withRetries(3));
    Node killed = start("c").schedule(nightly, ALL.withRetries(3));
    until("1s");
    assertThat(billing().schedules().get(0).replicas()).hasSize(3);
    stopped.stop();
    killed.kill();
    until("20s");
    RegisteredJob.Declaration schedule = billing().schedules().get(0);
    assertThat(schedule.description()).isEqualTo("daily at 02:00");
    assertThat(schedule.zone()).contains(ZoneOffset.UTC);
    assertThat(schedule.options()).containsEntry("catchUp", "all").containsEntry("retries", "3");
    assertThat(schedule.nextFiring()).contains(at("2h"));
    assertThat(schedule.replicas()).extracting(one -> one.owner().node()).containsExactly("a");
    until("2h1s");
    assertThat(billing().schedules().get(0).nextFiring()).contains(at("26h"));
    assertThat(records.scan("replicas/", null, 10).entries()).hasSize(1);
  }

  @Test
  void replicasThatDisagreeOnAZoneAreReported() {
    start("a").schedule(Schedule.daily(LocalTime.NOON, ZoneId.of("UTC")), PLAIN);
    until("1s");
    Node other =
        start("b").schedule(Schedule.daily(LocalTime.NOON, ZoneId.of("Asia/Tokyo")), PLAIN);
    until("2s");
    assertThat(billing().replicasDisagree()).isTrue();
    assertThat(warnings).singleElement().asString().contains("disagree", "UTC", "Asia/Tokyo");
    other.stop();
    assertThat(billing().replicasDisagree()).isFalse();
  }

  @Test
  void aJobThatNobodyDeclaresIsOverdueAndThenRetired() {
    Node node = start("a").schedule(HOURLY, PLAIN);
    until("1s");
    node.stop();
    clock.jump(Duration.ofDays(1));
    assertThat(billing())
        .returns(true, RegisteredJob::isOverdue)
        .returns(false, RegisteredJob::isRetired);
    clock.jump(Duration.ofDays(7));
    assertThat(billing())
        .returns(false, RegisteredJob::isOverdue)
        .returns(true, RegisteredJob::isRetired);
  }

  @Test
  void aReplicaThatWasForgottenDeclaresItsJobsAgain() {
    Node away = start("a").schedule(HOURLY, PLAIN);
    start("b").schedule(HOURLY, PLAIN);
    until("1s");
    away.link.cut();
    until("20m");
    start("c").schedule(HOURLY, PLAIN);
    until("21m");
    away.link.heal();
    until("22m");
    assertThat(billing().schedules().get(0).replicas()).hasSize(3);
  }

  @Test
  void aJobThatIsClosedIsWithdrawn() {
    JobRegistration job =
        start("a").locker.jobs().register(ScheduledJob.of("billing", HOURLY), f -> {});
    until("1s");
    job.close();
    until("20s");
    assertThat(billing().schedules().get(0).replicas()).isEmpty();
  }

  @Test
  void aFiringCostsOneCallBeforeItStartsAndASkippedOneWritesNothing() {
    Node winner = start("a");
    Node loser = start("b");
    List<JobRegistration> jobs =
        List.of(winner, loser).stream()
            .map(node -> node.locker.jobs().register(ScheduledJob.of("billing", HOURLY), f -> {}))
            .toList();
    for (String time : List.of("1h", "2h", "3h")) {
      until(time);
      winner.link.calls.clear();
      loser.link.calls.clear();
      loser.link.keysRead.clear();
      loser.link.keysWritten.clear();
      JobRun run = jobs.get(0).begin(HOURLY.firing(at(time)));
      assertThat(winner.link.calls).containsExactly("acquire");
      run.execute(lease -> {});
      assertThat(jobs.get(1).begin(HOURLY.firing(at(time))).skipped()).isPresent();
      clock.advance(Duration.ofMinutes(5));
      assertThat(loser.link.calls).containsOnlyOnce("acquire").doesNotContain("inspect");
      assertThat(loser.link.keysRead).containsOnly("requests");
      assertThat(loser.link.keysWritten).singleElement().asString().startsWith("replicas/");
    }
  }

  @Test
  void anIdleReplicaMakesUnderOneCallASecondWithAThousandJobs() {
    Node node = start("a");
    for (int i = 0; i < 1000; i++) {
      node.schedule(
          ScheduledJob.of("job-" + i, HOURLY, ALL.withRetries(3).withSpread(true)), l -> {});
    }
    until("1m");
    node.link.calls.clear();
    until("11m");
    assertThat(node.link.calls).hasSizeLessThan(600);
    assertThat(admin.registry()).hasSize(1000);
  }

  @Test
  void spreadSharesJobsAndAnotherStepsInWithinASecond() {
    List<Node> all = List.of(start("a"), start("b"), start("c"));
    for (Node node : all) {
      for (int i = 0; i < 600; i++) {
        node.schedule(ScheduledJob.of("job-" + i, EACH_MINUTE, PLAIN.withSpread(true)), l -> {});
      }
    }
    until("1m2s");
    assertThat(runs).hasSize(600);
    assertThat(
            runs.stream().collect(Collectors.groupingBy(Run::node, Collectors.counting())).values())
        .hasSize(3)
        .allMatch(count -> count < 270);
    until("1m59s");
    all.get(0).kill();
    until("2m1s");
    assertThat(runs).hasSize(1200);
  }

  @Test
  void aJobWithTooManySchedulesKeepsARecordThatFitsAndSaysSo() {
    Node node = start("a");
    for (int i = 0; i < 140; i++) {
      node.schedule(HOURLY.withId("x".repeat(500) + i), PLAIN);
    }
    until("0.5s");
    assertThat(records.read("jobs/billing").entry().value()).hasSizeLessThan(110 * 1024);
    assertThat(warnings).anyMatch(line -> line.contains("no room for another"));
  }
}
