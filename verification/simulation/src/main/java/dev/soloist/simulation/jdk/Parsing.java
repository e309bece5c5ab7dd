package dev.soloist.simulation.jdk;

import dev.soloist.simulation.kernel.Scheduler;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/**
 * Gives the JDK's results sooner. The replicas parse the same records again and again, which would
 * otherwise take most of a run's time.
 */
public final class Parsing {
  private Parsing() {}

  /** Reads the times of the first day itself. */
  @Replaces(Instant.class)
  public static Instant parse(CharSequence text) {
    int end = text.length() - 1;
    if (end < 19
        || end > 29
        || !text.toString().startsWith("2030-01-01T")
        || text.charAt(end) != 'Z') {
      return Instant.parse(text);
    }
    long seconds = number(text, 11, 13) * 3600L + number(text, 14, 16) * 60L + number(text, 17, 19);
    long nanos = end == 19 ? 0 : number(text, 20, end);
    for (int digits = end; digits < 29; digits++) {
      nanos *= 10;
    }
    return Instant.ofEpochSecond(Scheduler.START.getEpochSecond() + seconds, nanos);
  }

  private static int number(CharSequence text, int from, int to) {
    return Integer.parseInt(text, from, to, 10);
  }

  @Replaces(String.class)
  public static String[] split(String text, String separator, int limit) {
    if (limit >= 0 || !(separator.equals("\n\n") || separator.equals("\n"))) {
      return text.split(separator, limit);
    }
    List<String> parts = new ArrayList<>(16);
    int from = 0;
    for (int at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', Math.max(from, at + 1))) {
      if (text.startsWith(separator, at)) {
        parts.add(text.substring(from, at));
        from = at + separator.length();
      }
    }
    parts.add(text.substring(from));
    return parts.toArray(new String[0]);
  }
}
