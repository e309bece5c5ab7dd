package dev.soloist.demo;

import dev.soloist.demo.Journal.Run;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.LongStream;

/**
 * What became of the stage with an outage and a failure, in which every tick must succeed once.
 *
 * @param all the whole stage
 * @param outage its ticks during which no replica scheduled the job
 * @param failure its tick whose first run was to throw
 */
record MakeUp(Tally all, Tally outage, Tally failure) {

  List<String> faults() {
    List<String> faults = new ArrayList<>();
    LongStream.range(all.firstTick(), all.firstTick() + all.ticks())
        .filter(tick -> new Tally(all.runs(), tick, 1).successes() == 0)
        .forEach(
            tick -> faults.add("lost: nobody finished the tick of " + Instant.ofEpochSecond(tick)));
    if (failure.runs().stream().noneMatch(Run::threw)) {
      faults.add("no run threw");
    }
    return faults;
  }

  List<String> summary() {
    return List.of(
        String.format(
            Locale.ROOT,
            "  the outage       %2d late runs for its %d ticks",
            outage.runs().size(),
            outage.ticks()),
        String.format(
            Locale.ROOT,
            "  the failure      %2d attempts, of which %d succeeded",
            failure.runs().size(),
            failure.successes()));
  }
}
