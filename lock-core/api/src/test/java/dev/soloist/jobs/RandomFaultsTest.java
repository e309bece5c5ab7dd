package dev.soloist.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.JobOptions;
import dev.soloist.LockStoreException;
import dev.soloist.jobs.HistoryEntry.Missed;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Whatever happens to replicas and their links, runs and misses add up to the schedule. */
class RandomFaultsTest extends Replicas {
  private static final Schedule SCHEDULE = Schedule.fixedRate(Duration.ofSeconds(10));

  static LongStream seeds() {
    return LongStream.range(0, 25);
  }

  private Node launch(Random random, JobOptions options) {
    Duration ahead = Duration.ofSeconds(random.nextInt(4) == 0 ? random.nextInt(-30, 31) : 0);
    return start("n", ahead).schedule(SCHEDULE, options);
  }

  private List<Instant> disturb(long seed, JobOptions options) {
    Random random = new Random(seed);
    List<Node> nodes = new ArrayList<>(List.of(start("n").schedule(SCHEDULE, options)));
    until("1s");
    while (clock.instant().isBefore(at("10m"))) {
      Node node = nodes.isEmpty() ? null : nodes.get(random.nextInt(nodes.size()));
      switch (node == null ? 0 : random.nextInt(7)) {
        case 0, 1 -> nodes.add(launch(random, options));
        case 2 -> node.link.cut();
        case 3 -> node.link.heal();
        case 4 -> {
          node.link.heal();
          clock.advance(Duration.ofSeconds(11));
          node.stop();
          nodes.remove(node);
        }
        default -> loseSomeReplies(node, random);
      }
      clock.advance(Duration.ofMillis(random.nextInt(40_000)));
    }
    nodes.forEach(node -> node.link.heal());
    start("last").schedule(SCHEDULE, options);
    until("13m5s");
    return IntStream.rangeClosed(1, 78).mapToObj(n -> at(n + "0s")).toList();
  }

  private void loseSomeReplies(Node node, Random random) {
    node.link.script =
        (method, call) -> {
          Object reply = call.get();
          if (random.nextInt(3) == 0) {
            throw new LockStoreException("read timed out", null);
          }
          return reply;
        };
    clock.advance(Duration.ofSeconds(random.nextInt(30)));
    node.link.heal();
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void withCatchUpEveryFiringRunsOnceAndInOrder(long seed) {
    List<Instant> due = disturb(seed, ALL);
    assertThat(firings()).isEqualTo(due);
    assertThat(missed()).isEmpty();
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void withoutItEveryFiringRunsOrIsRecordedAsMissed(long seed) {
    List<Instant> due = disturb(seed, PLAIN);
    List<Instant> accounted = new ArrayList<>(firings());
    for (Missed stretch : missed()) {
      due.stream()
          .filter(time -> !time.isBefore(stretch.first()) && !time.isAfter(stretch.last()))
          .forEach(accounted::add);
    }
    assertThat(accounted).containsExactlyInAnyOrderElementsOf(due);
  }
}
