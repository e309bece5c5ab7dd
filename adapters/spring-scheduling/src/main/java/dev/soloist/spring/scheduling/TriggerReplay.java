package dev.soloist.spring.scheduling;

import dev.soloist.spi.Settings;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.support.SimpleTriggerContext;

/** Asks a custom trigger about any time, as if a run had just ended then. */
record TriggerReplay(Trigger trigger, ZoneId zone) {
  private static final int SAMPLES = 3;

  Optional<Instant> next(Instant after) {
    SimpleTriggerContext context = contextAt(after);
    context.update(after, after, after);
    return Optional.ofNullable(trigger.nextExecution(context));
  }

  /** Refuses a trigger whose answers about yesterday and today are not those of a fixed list. */
  void requireFixedTimes(String job, Instant now) {
    Instant today = now.truncatedTo(ChronoUnit.MILLIS);
    for (Instant from : List.of(today.minus(Duration.ofDays(1)), today)) {
      Instant after = from;
      for (int i = 0; i < SAMPLES && after != null; i++) {
        Instant firing = next(after).orElse(null);
        String problem = problemOf(after, firing);
        if (problem != null) {
          throw new IllegalArgumentException(
              ("Job %s cannot have catchUp: asked for the firing after %s, its trigger named %s, %s."
                      + " Use a cron or a fixed rate, or have the trigger return the first of a"
                      + " fixed series of times that is after context.getClock().instant()")
                  .formatted(Settings.quote(job), after, firing, problem));
        }
        after = firing;
      }
    }
  }

  private @Nullable String problemOf(Instant after, @Nullable Instant firing) {
    if (!Objects.equals(firing, next(after).orElse(null))) {
      return "and then another, so it keeps a state or reads the system clock";
    }
    if (firing != null && !firing.truncatedTo(ChronoUnit.MILLIS).isAfter(after)) {
      return "which is not later, so it does not go by the time in its context";
    }
    if (firing != null && !firing.equals(next(firing.minusMillis(1)).orElse(null))) {
      return "but another when asked just before that, so its times depend on when the job last ran";
    }
    if (!Objects.equals(firing, trigger.nextExecution(contextAt(after)))) {
      return "but another for a first run, so its times depend on when the replica started";
    }
    return null;
  }

  private SimpleTriggerContext contextAt(Instant time) {
    return new SimpleTriggerContext(Clock.fixed(time, zone));
  }
}
