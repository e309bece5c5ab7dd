package dev.soloist.spring.scheduling;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import org.springframework.format.annotation.DurationFormat;
import org.springframework.format.datetime.standard.DurationFormatterUtils;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.util.StringUtils;

/** The words that tell a method's schedules apart. They are stored as ids, and must not change. */
final class Descriptions {
  static final String ONCE = "once";
  static final String CUSTOM_TRIGGER = "trigger";

  private Descriptions() {}

  static String ofCron(CronTrigger cron) {
    Object zone = SpringInternals.zone(cron);
    return withoutZone(cron) + (zone == null ? "" : " " + zone);
  }

  static String withoutZone(CronTrigger cron) {
    return "cron " + cron.getExpression().replaceAll("\\s+", " ");
  }

  static String ofRate(Duration period) {
    return "rate " + period.truncatedTo(ChronoUnit.MILLIS);
  }

  static String ofDelay(Duration delay) {
    return "delay " + delay;
  }

  /** Describes what Spring will make of an annotation. Empty if that is off, or a mistake. */
  static Optional<String> of(Scheduled schedule, JobBeans beans) {
    try {
      String cron = beans.resolve(schedule.cron());
      if (!cron.isBlank()) {
        String zone = beans.resolve(schedule.zone());
        return Optional.of(
            ofCron(
                zone.isBlank()
                    ? new CronTrigger(cron)
                    : new CronTrigger(cron, StringUtils.parseTimeZoneString(zone))));
      }
      ChronoUnit unit = schedule.timeUnit().toChronoUnit();
      return duration(schedule.fixedRate(), beans.resolve(schedule.fixedRateString()), unit)
          .map(Descriptions::ofRate)
          .or(
              () ->
                  duration(schedule.fixedDelay(), beans.resolve(schedule.fixedDelayString()), unit)
                      .map(Descriptions::ofDelay))
          .or(() -> Optional.of(ONCE));
    } catch (IllegalArgumentException e) {
      // Spring reports a mistake when it schedules the method.
      return Optional.empty();
    }
  }

  private static Optional<Duration> duration(long number, String text, ChronoUnit unit) {
    if (!text.isBlank()) {
      return Optional.of(
          DurationFormatterUtils.detectAndParse(text, DurationFormat.Unit.fromChronoUnit(unit)));
    }
    return number < 0 ? Optional.empty() : Optional.of(Duration.of(number, unit));
  }
}
