package dev.soloist.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.soloist.Outcome;
import dev.soloist.jobs.HistoryEntry.Attempt;
import dev.soloist.jobs.HistoryEntry.Cause;
import dev.soloist.jobs.HistoryEntry.Missed;
import dev.soloist.spi.RecordStore;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The records of jobs and replicas, as format 1 has them. Never edit the fixture. */
class Format1Test extends Replicas {

  @BeforeEach
  void loadTheFixture() throws IOException {
    try (InputStream in = getClass().getResourceAsStream("format-1.txt")) {
      for (String record :
          new String(in.readAllBytes(), UTF_8).substring(4).split("(?m)^=== ", -1)) {
        String[] keyAndValue = record.split("\n", 2);
        records.write(new RecordStore.Write(keyAndValue[0], keyAndValue[1], null));
      }
    }
    clock.jump(Duration.between(clock.instant(), at("20m5s")));
  }

  @Test
  void theRegistryAndHistoryOpenWhole() {
    RegisteredJob.Declaration schedule = billing().schedules().get(0);
    assertThat(schedule.description()).isEqualTo("rate PT1M");
    assertThat(schedule.options()).containsEntry("retries", "2");
    assertThat(schedule.nextFiring()).contains(at("21m"));
    assertThat(schedule.replicas()).extracting(one -> one.owner().node()).containsExactly("web-1");
    assertThat(billing().pendingRetries()).isOne();
    assertThat(attempts()).hasSize(18).last().returns(Outcome.FAILED, Attempt::outcome);
    assertThat(attempts().get(17).exceptionMessage()).contains("the bank is down");
    assertThat(missed())
        .extracting(Missed::first, Missed::count, Missed::cause)
        .containsExactly(tuple(at("4m"), 2L, Cause.PAUSED));
  }

  @Test
  void thePendingRetryRunsAndSoDoesWhatWasMissedSince() {
    clock.jump(Duration.ofMinutes(1));
    start("a").schedule(EACH_MINUTE, ALL.withRetries(2));
    until("21m10s");
    assertThat(runs)
        .extracting(Run::firing, Run::attempt)
        .containsExactly(tuple(at("21m"), 1), tuple(at("20m"), 2));
  }
}
