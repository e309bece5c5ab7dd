package dev.soloist.jobs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.soloist.Firing;
import dev.soloist.JobRun;
import dev.soloist.JobTask;
import dev.soloist.LockStoreException;
import dev.soloist.Outcome;
import dev.soloist.jobs.HistoryEntry.Attempt;
import dev.soloist.jobs.HistoryEntry.Origin;
import dev.soloist.spi.RecordStore;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class HistoryTest extends Replicas {

  private long storedBytes() {
    return records.scan("", null, 10_000).entries().stream()
        .mapToLong(entry -> entry.value().length())
        .sum();
  }

  private void rewrite(String key, java.util.function.UnaryOperator<String> change) {
    RecordStore.Entry entry = records.read(key).entry();
    records.write(new RecordStore.Write(key, change.apply(entry.value()), entry.version()));
  }

  @Test
  void anAttemptIsShownWhileItRunsAndThenWithItsEnd() {
    List<Attempt> meanwhile = new ArrayList<>();
    start("a")
        .schedule(
            ScheduledJob.of("billing", HOURLY),
            lease -> {
              clock.advance(Duration.ofSeconds(3));
              meanwhile.addAll(attempts());
              throw new IllegalStateException("line one\n\nend\n" + "x".repeat(5000));
            });
    until("1h1m");
    assertThat(meanwhile).singleElement().satisfies(run -> assertThat(run.endedAt()).isEmpty());
    Attempt run = attempts().get(0);
    assertThat(attempts()).hasSize(1);
    assertThat(run.firing()).contains(at("1h"));
    assertThat(run.startedAt()).isEqualTo(at("1h"));
    assertThat(run.endedAt()).contains(at("1h3s"));
    assertThat(run.owner().node()).isEqualTo("a");
    assertThat(run.token()).isEqualTo(admin.inspect("billing").runs().get(0).token());
    assertThat(run.outcome()).isEqualTo(Outcome.FAILED);
    assertThat(run.exceptionClass()).contains("java.lang.IllegalStateException");
    assertThat(run.exceptionMessage().orElseThrow()).startsWith("line one ").hasSizeLessThan(600);
  }

  @Test
  void keepsTheLastHundredAndTwentyFailuresBesidesAndThenStopsGrowing() {
    start("a")
        .schedule(
            ScheduledJob.of("billing", EACH_MINUTE),
            lease -> {
              if (runs.size() % 10 == 0) {
                throw new IllegalStateException("declined");
              }
            });
    until("500m10s");
    long bytes = storedBytes();
    until("900m10s");
    assertThat(storedBytes()).isLessThan(bytes * 101 / 100);
    List<Instant> expected = new ArrayList<>();
    IntStream.rangeClosed(61, 80).forEach(n -> expected.add(at(n + "0m")));
    expected.addAll(minutes(801, 900));
    assertThat(attempts()).extracting(run -> run.firing().orElseThrow()).isEqualTo(expected);
  }

  @Test
  void historyAndMessagesCanBeTurnedOff() {
    JobTask<RuntimeException> fails =
        lease -> {
          throw new IllegalStateException("card 4111");
        };
    start("a")
        .schedule(
            ScheduledJob.of("billing", EACH_MINUTE, PLAIN.with("history-messages", "OFF")), fails)
        .schedule(ScheduledJob.of("mail", EACH_MINUTE, PLAIN.withHistory(false)), lease -> {});
    until("30m10s");
    assertThat(attempts()).hasSize(30).allMatch(run -> run.exceptionClass().isPresent());
    assertThat(records.scan("", null, 100).entries()).noneMatch(e -> e.value().contains("card"));
    assertThat(admin.history("mail")).isEmpty();
    assertThat(admin.registered("mail").orElseThrow().schedules().get(0).nextFiring())
        .contains(at("31m"));
  }

  @Test
  void aBareRunHasAHistoryOnRequest() {
    JobRun run =
        start("a").locker.jobs().begin("billing", Firing.manual(), PLAIN.withHistory(true));
    run.noteExitCode(3);
    run.finish(new IllegalStateException());
    assertThat(attempts())
        .extracting(Attempt::origin, attempt -> attempt.exitCode().orElseThrow())
        .containsExactly(tuple(Origin.MANUAL, 3));
    assertThat(billing().schedules()).isEmpty();
  }

  @Test
  void aHistoryThatCannotBeWrittenStopsNoJobAndFollowsLater() {
    Node node = start("a").schedule(EACH_MINUTE, PLAIN);
    until("30s");
    node.link.script =
        (method, call) -> {
          Object reply = call.get();
          if (method.equals("write")) {
            throw new LockStoreException("read timed out", null);
          }
          return reply;
        };
    until("5m10s");
    assertThat(firings()).isEqualTo(minutes(1, 5));
    node.link.heal();
    until("5m30s");
    assertThat(attempts()).extracting(run -> run.firing().orElseThrow()).isEqualTo(minutes(1, 5));
  }

  @Test
  void oneDamagedRecordBlanksNoListingAndStopsNoJob() {
    start("a").schedule(EACH_MINUTE, PLAIN).schedule(ScheduledJob.of("mail", EACH_MINUTE), l -> {});
    until("35m10s");
    rewrite("jobs/mail", text -> text.substring(0, text.length() / 2));
    rewrite("history/1/billing", text -> text.replace("started-at=2030", "started-at=x"));
    until("36m10s");
    assertThat(admin.registry())
        .extracting(RegisteredJob::name, job -> job.damage().isPresent())
        .containsExactlyInAnyOrder(tuple("billing", false), tuple("mail", true));
    assertThat(attempts()).hasSize(26);
    assertThat(runs).hasSize(72);
  }

  @Test
  void whatALaterReleaseAddsIsKept() {
    start("a").schedule(EACH_MINUTE, PLAIN);
    until("1m10s");
    rewrite(
        "jobs/billing",
        text ->
            text.replace("format=1\n", "format=1\ncolour=red\n")
                .replace("origin=schedule", "origin=webhook\nasked-by=ops")
                .replace("\nend\n", "\nwebhook=7\nwhen=now\n\nend\n"));
    until("20m10s");
    assertThat(records.read("jobs/billing").entry().value())
        .contains("colour=red", "webhook=7\nwhen=now");
    assertThat(records.read("history/0/billing").entry().value()).contains("asked-by=ops");
    assertThat(attempts().get(0).origin()).isEqualTo(Origin.UNKNOWN);
  }
}
