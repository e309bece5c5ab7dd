package dev.soloist.demo;

import dev.soloist.demo.Journal.Run;
import java.util.List;

/** Shows ticks against replicas as they happen. */
interface Timeline {

  /** Starts a new chart. */
  void begin(String title, List<Replica> replicas);

  /** Adds a tick to the chart, given all runs so far. */
  void show(long tick, List<Run> runs);

  /** Says what has happened since the last tick. */
  void note(String text);
}
