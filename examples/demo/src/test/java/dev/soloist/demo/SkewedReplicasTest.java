package dev.soloist.demo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.soloist.demo.Journal.Run;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SkewedReplicasTest {

  @ParameterizedTest
  @CsvSource({"SPRING, 50", "QUARTZ, 10", "SHEDLOCK, 10"})
  void skewedTicksOnThreeJvmsGiveExactlyOneRunEach(SchedulerKind scheduler, int ticks)
      throws Exception {
    assertThat(Skew.isPossible(scheduler)).as("libfaketime is installed").isTrue();
    try (Cluster cluster = new Cluster(null)) {
      cluster.start(scheduler);
      // The control: the same replicas, unguarded, do run a tick three times.
      cluster.begin(Stage.UNGUARDED);
      Journal unguarded = cluster.journal(Stage.UNGUARDED);
      await()
          .atMost(Duration.ofMinutes(1))
          .until(
              () ->
                  unguarded.runs().stream()
                      .collect(Collectors.groupingBy(Run::tick, Collectors.counting()))
                      .containsValue(3L));
      cluster.end();

      long first = cluster.begin(Stage.GUARDED);
      Journal guarded = cluster.journal(Stage.GUARDED);
      await()
          .atMost(Duration.ofMinutes(2))
          .pollInterval(Duration.ofMillis(500))
          .until(() -> guarded.runs().stream().anyMatch(run -> run.tick() >= first + ticks));
      cluster.end();

      assertThat(new Tally(guarded.runs(), first, ticks).runs())
          .as("runs; %s", cluster.warnings())
          .extracting(Run::tick)
          .containsExactlyElementsOf(LongStream.range(first, first + ticks).boxed().toList());
      assertThat(guarded.runs())
          .noneMatch(Run::overlapping)
          .extracting(Run::token)
          .isSorted()
          .doesNotHaveDuplicates();

      StringWriter shown = new StringWriter();
      MakeUp makeUp = new Show(cluster, new PlainTimeline(new PrintWriter(shown))).makeUp();
      assertThat(makeUp.faults()).as("faults; %s", cluster.warnings()).isEmpty();
      assertThat(makeUp.all().successes()).isEqualTo(makeUp.all().ticks());
      assertThat(shown.toString()).contains(" late", "retried tick");
    }
  }

  @Test
  void jobRunrJobsOfThreeJvmsTakeTurns() throws Exception {
    try (Cluster cluster = new Cluster(null)) {
      cluster.start(SchedulerKind.JOBRUNR);
      cluster.begin(Stage.GUARDED);
      Journal guarded = cluster.journal(Stage.GUARDED);
      await()
          .atMost(Duration.ofMinutes(1))
          .until(
              () ->
                  guarded.runs().size() >= 12
                      && guarded.runs().stream().map(Run::replica).distinct().count() == 3);
      cluster.end();

      assertThat(guarded.runs())
          .noneMatch(Run::overlapping)
          .extracting(Run::token)
          .isSorted()
          .doesNotHaveDuplicates();
    }
  }
}
