package dev.soloist.cli;

import com.google.gson.JsonObject;
import dev.soloist.Owner;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** How times and owners appear in listings. */
final class Formats {
  private Formats() {}

  /** Returns the two largest units, such as {@code 3h05m}. */
  static String duration(Duration value) {
    if (value.isNegative()) {
      return duration(Duration.ZERO);
    }
    if (value.toDays() > 0) {
      return String.format(Locale.ROOT, "%dd%02dh", value.toDays(), value.toHoursPart());
    }
    if (value.toHours() > 0) {
      return String.format(Locale.ROOT, "%dh%02dm", value.toHours(), value.toMinutesPart());
    }
    if (value.toMinutes() > 0) {
      return String.format(Locale.ROOT, "%dm%02ds", value.toMinutes(), value.toSecondsPart());
    }
    return value.toSeconds() > 0
        ? String.format(Locale.ROOT, "%d.%ds", value.toSeconds(), value.toMillisPart() / 100)
        : value.toMillis() + "ms";
  }

  static @Nullable String instant(@Nullable Instant time) {
    return time == null ? null : time.toString();
  }

  static JsonObject owner(Owner owner) {
    JsonObject json = new JsonObject();
    json.addProperty("host", owner.host());
    json.addProperty("pid", owner.pid());
    json.addProperty("node", owner.node());
    json.addProperty("traceId", owner.traceId());
    return json;
  }
}
