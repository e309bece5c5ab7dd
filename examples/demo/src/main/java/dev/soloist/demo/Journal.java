package dev.soloist.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The file to which the jobs of all replicas append. The order of its lines is the order of events,
 * so an overlap shows without comparing clocks.
 */
record Journal(Path file) {

  /**
   * One run of the job.
   *
   * @param tick its second since the epoch
   * @param token its fencing token, or 0 if it was unguarded
   * @param overlapping whether it started while another run went on
   * @param threw whether it ended with an exception
   */
  record Run(String replica, long tick, long token, boolean overlapping, boolean threw) {}

  void started(String replica, long tick, long token) {
    append("start " + replica + " " + tick + " " + token);
  }

  void ended(String replica, long tick) {
    append("end " + replica + " " + tick);
  }

  void threw(String replica, long tick) {
    append("threw " + replica + " " + tick);
  }

  /** Tells the tick's first run to throw. */
  void orderFailure(long tick) {
    append("fail " + tick);
  }

  boolean isToThrow(long tick) {
    return lines().contains("fail " + tick)
        && runs().stream().noneMatch(run -> run.tick() == tick && run.threw());
  }

  /** Notes a death. It is written late, so it cannot say when an unfinished run stopped. */
  void killed(String replica) {
    append("killed " + replica);
  }

  private void append(String line) {
    // Unlike a channel, this stream also writes for a job that has been interrupted.
    try (OutputStream out = new FileOutputStream(file.toFile(), true)) {
      out.write((line + "\n").getBytes(UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private List<String> lines() {
    try {
      String text = Files.exists(file) ? Files.readString(file) : "";
      return text.substring(0, text.lastIndexOf('\n') + 1).lines().toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  List<Run> runs() {
    List<String> lines = lines();
    List<Run> runs = new ArrayList<>();
    int busyUntil = -1;
    for (int i = 0; i < lines.size(); i++) {
      String[] words = lines.get(i).split(" ", -1);
      if (words[0].equals("start")) {
        int end = endOf(words[1], words[2], i, lines);
        boolean threw = end < lines.size() && lines.get(end).startsWith("threw");
        runs.add(
            new Run(
                words[1],
                Long.parseLong(words[2]),
                Long.parseLong(words[3]),
                i < busyUntil,
                threw));
        busyUntil = Math.max(busyUntil, end);
      }
    }
    return runs;
  }

  private static int endOf(String replica, String tick, int start, List<String> lines) {
    List<String> ends = List.of("end " + replica + " " + tick, "threw " + replica + " " + tick);
    for (int i = start; i < lines.size(); i++) {
      if (ends.contains(lines.get(i))) {
        return i;
      }
    }
    return lines.contains("killed " + replica) ? start : lines.size();
  }
}
