package dev.soloist;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.logging.StreamHandler;
import org.junit.jupiter.api.Test;

class SkipLogTest {
  private static final Instant TICK = Instant.parse("2026-01-01T00:00:00Z");

  @Test
  void aFiringThatRanElsewhereIsSkippedQuietly() {
    assertThat(warningsOfSkip(TICK)).doesNotContain("skip-log");
  }

  @Test
  void aFiringThatWasPassedOverIsSkippedLoudly() {
    assertThat(warningsOfSkip(TICK.minusSeconds(1))).contains("skip-log", "may not have run");
  }

  private static String warningsOfSkip(Instant firing) {
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    StreamHandler warnings = new StreamHandler(printed, new SimpleFormatter());
    warnings.setLevel(Level.WARNING);
    Logger log = Logger.getLogger("dev.soloist");
    log.addHandler(warnings);
    try (Locker locker = Locker.builder(new MemoryLockStore()).build()) {
      locker.jobs().run("skip-log", Firing.at(TICK), lease -> {});
      assertThat(locker.jobs().run("skip-log", Firing.at(firing), lease -> {}).skipReason())
          .contains(SkipReason.ALREADY_RUN);
    } finally {
      log.removeHandler(warnings);
      warnings.close();
    }
    return printed.toString(StandardCharsets.UTF_8);
  }
}
