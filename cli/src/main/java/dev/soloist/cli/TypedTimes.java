package dev.soloist.cli;

import dev.soloist.spi.Settings;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Reads times as people type them, and refuses what could mean two different moments.
 *
 * @param zones the job's zones, or the one that the user has chosen
 * @param chosen whether the user has. If not, a time of day could also be in UTC, as listings print
 *     it.
 */
record TypedTimes(List<ZoneId> zones, boolean chosen, Instant now) {
  private static final Pattern TIME =
      Pattern.compile(
          "(?<date>\\d{4}[-/.]\\d\\d?[-/.]\\d\\d?|today|yesterday)"
              + "(?:(?:t|,?\\s+)(?<time>\\d\\d?:\\d\\d(?::\\d\\d(?:[.,]\\d{1,9})?)?))?"
              + "\\s*(?<zone>[a-z+-][^\\[\\s]*)?\\s*(?:\\[(?<region>[^]]+)])?",
          Pattern.CASE_INSENSITIVE);
  private static final Pattern YEAR_LAST = Pattern.compile("\\d\\d?[-/.]\\d\\d?[-/.]\\d{2,4}\\b.*");
  private static final Pattern TIME_ALONE = Pattern.compile("\\d\\d?:\\d\\d.*");
  private static final Pattern AGO = Pattern.compile("(?i)(.+) ago|(\\d+ ?[a-z]{1,7})");

  /** A moment, or a whole day to its last millisecond. */
  record Span(Instant first, Instant last) {
    static Span at(Instant moment) {
      return new Span(moment, moment);
    }
  }

  Span read(String option, String typed) {
    String text = typed.strip();
    String what = option + " " + Settings.quote(text);
    Matcher ago = AGO.matcher(text);
    if (text.equalsIgnoreCase("now")) {
      return Span.at(now);
    } else if (ago.matches()) {
      return Span.at(now.minus(Settings.duration(option, ago.group(ago.group(1) == null ? 2 : 1))));
    }
    Matcher parts = TIME.matcher(text);
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          what
              + whyNot(text)
              + " Write it like 2026-03-01T02:00Z, '2026-03-01 03:00+01:00' or 2026-03-01.");
    }
    String named = parts.group("zone") != null ? parts.group("zone") : parts.group("region");
    List<ZoneId> possible = named == null ? zones : List.of(zone(option, named));
    String time = parts.group("time");
    if (time != null && named == null && !chosen) {
      possible = Stream.concat(zones.stream(), Stream.of(ZoneOffset.UTC)).toList();
    }
    Map<Span, ZoneId> readings = new LinkedHashMap<>();
    try {
      for (ZoneId zone : possible) {
        LocalDate date = date(parts.group("date"), zone);
        readings.putIfAbsent(
            time == null ? day(date, zone) : moment(what, date.atTime(time(time)), zone), zone);
      }
    } catch (DateTimeException e) {
      throw new IllegalArgumentException(what + " is not in the calendar: " + e.getMessage(), e);
    }
    if (readings.size() > 1) {
      throw new IllegalArgumentException(
          readings.entrySet().stream()
              .map(each -> each.getKey().first() + " in " + nameOf(each.getValue()))
              .collect(
                  Collectors.joining(
                      ", or ", what + " is ambiguous: it is ", ". Add an offset, Z or --zone.")));
    }
    return readings.keySet().iterator().next();
  }

  private static String whyNot(String text) {
    if (YEAR_LAST.matcher(text).matches()) {
      return " is ambiguous: either the day or the month may come first.";
    }
    return TIME_ALONE.matcher(text).matches() ? " does not say which day." : " is not a time.";
  }

  private static String nameOf(ZoneId zone) {
    return zone.equals(ZoneOffset.UTC) ? "UTC" : "the job's zone " + zone;
  }

  private LocalDate date(String text, ZoneId zone) {
    if (Character.isLetter(text.charAt(0))) {
      return LocalDate.ofInstant(now, zone).minusDays(text.equalsIgnoreCase("today") ? 0 : 1);
    }
    int[] fields = Arrays.stream(text.split("\\D", -1)).mapToInt(Integer::parseInt).toArray();
    return LocalDate.of(fields[0], fields[1], fields[2]);
  }

  private static LocalTime time(String text) {
    return LocalTime.parse((text.indexOf(':') == 1 ? "0" : "") + text.replace(',', '.'));
  }

  private static Span day(LocalDate date, ZoneId zone) {
    return new Span(
        date.atStartOfDay(zone).toInstant(),
        date.plusDays(1).atStartOfDay(zone).toInstant().minusMillis(1));
  }

  private static Span moment(String what, LocalDateTime time, ZoneId zone) {
    List<ZoneOffset> offsets = zone.getRules().getValidOffsets(time);
    if (offsets.size() != 1) {
      throw new IllegalArgumentException(
          offsets.isEmpty()
              ? "%s does not exist in %s, whose clocks skip it. Add an offset, or Z."
                  .formatted(what, zone)
              : "%s is ambiguous: it comes twice in %s. Add the offset %s or %s."
                  .formatted(what, zone, offsets.get(0), offsets.get(1)));
    }
    return Span.at(time.toInstant(offsets.get(0)));
  }

  /**
   * Abbreviations are refused, since CST or IST stand for several zones, and CET for two offsets.
   */
  static ZoneId zone(String option, String typed) {
    String text = typed.strip();
    try {
      if (text.contains("/")) {
        return ZoneId.of(
            ZoneId.getAvailableZoneIds().stream()
                .filter(text::equalsIgnoreCase)
                .findAny()
                .orElse(text));
      }
      String offset = text.toUpperCase(Locale.ROOT).replaceFirst("^(UTC|GMT)", "");
      return ZoneOffset.of(offset.isEmpty() && !text.isEmpty() ? "Z" : offset);
    } catch (DateTimeException e) {
      throw new IllegalArgumentException(
          "%s has the unknown or ambiguous zone %s. Write it like UTC, +01:00 or Europe/Berlin."
              .formatted(option, Settings.quote(text)),
          e);
    }
  }
}
