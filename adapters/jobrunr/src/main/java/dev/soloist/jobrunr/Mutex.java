package dev.soloist.jobrunr;

import dev.soloist.LockOptions;
import dev.soloist.spi.Settings;
import java.time.Duration;

/** What a {@link JobMutex} asks for. */
record Mutex(NameTemplate name, LockOptions options) {

  /** Throws {@link IllegalArgumentException} if an attribute is wrong. */
  static Mutex of(JobMutex annotation) {
    NameTemplate name = new NameTemplate(annotation.value());
    // Whatever the locker's defaults are, a worker never waits and a running job is renewed.
    LockOptions options =
        LockOptions.defaults()
            .withWait(Duration.ZERO)
            .withAutoRenew(true)
            .withInterruptOnLoss(annotation.interruptOnLoss())
            .withLabel(annotation.value());
    options =
        annotation.permits() == 1 ? options.exclusive() : options.withPermits(annotation.permits());
    if (!annotation.lease().isBlank()) {
      options = options.withLease(Settings.duration("lease", annotation.lease()));
    }
    if (!annotation.maxHold().isBlank()) {
      options = options.withMaxHold(Settings.duration("maxHold", annotation.maxHold()));
    }
    return new Mutex(name, options);
  }
}
