package dev.soloist.faults.schedules;

import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * A job that the test tells its replicas to schedule.
 *
 * @param cron an expression that Spring and Quartz read alike
 * @param options by their names in {@code @SingletonJob} and in Quartz's job data
 */
record JobSpec(
    String name, String url, Scheduler scheduler, String cron, Map<String, String> options) {

  enum Scheduler {
    SPRING,
    QUARTZ;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  @Override
  public String toString() {
    return name;
  }

  String toLine() {
    return String.join("\t", name, url, scheduler.name(), cron)
        + options.entrySet().stream().map(option -> "\t" + option).collect(Collectors.joining());
  }

  static JobSpec parse(String line) {
    String[] fields = line.split("\t", -1);
    Map<String, String> options =
        Arrays.stream(fields, 4, fields.length)
            .map(option -> option.split("=", 2))
            .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
    return new JobSpec(fields[0], fields[1], Scheduler.valueOf(fields[2]), fields[3], options);
  }
}
