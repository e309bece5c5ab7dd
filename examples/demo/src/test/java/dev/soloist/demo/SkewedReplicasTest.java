package dev.soloist.demo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.soloist.demo.Journal.Run;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SkewedReplicasTest {

  @ParameterizedTest
  @Timeout(value = 6, unit = TimeUnit.MINUTES)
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

      cluster.begin(Stage.GUARDED);
      Journal guarded = cluster.journal(Stage.GUARDED);
      // A run that stalls past the next tick makes the others skip it, so the count starts again.
      await()
          .atMost(Duration.ofMinutes(4))
          .pollInterval(Duration.ofMillis(500))
          .until(
              () -> streaks(guarded.runs()),
              all -> all.size() > 4 || all.stream().anyMatch(length -> length >= ticks));
      cluster.end();

      assertThat(guarded.runs()).extracting(Run::tick).isSorted().doesNotHaveDuplicates();
      assertThat(streaks(guarded.runs()))
          .as("ticks in a row with a run; %s", cluster.warnings())
          .anyMatch(length -> length >= ticks);
      assertThat(guarded.runs())
          .noneMatch(Run::overlapping)
          .extracting(Run::token)
          .isSorted()
          .doesNotHaveDuplicates();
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

  /** Returns the length of each stretch of consecutive ticks. */
  private static List<Integer> streaks(List<Run> runs) {
    List<Integer> lengths = new ArrayList<>();
    int start = 0;
    for (int i = 1; i <= runs.size(); i++) {
      if (i == runs.size() || runs.get(i).tick() != runs.get(i - 1).tick() + 1) {
        lengths.add(i - start);
        start = i;
      }
    }
    return lengths;
  }
}
