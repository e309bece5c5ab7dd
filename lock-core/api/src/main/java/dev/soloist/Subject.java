package dev.soloist;

import dev.soloist.spi.Settings;
import org.jspecify.annotations.Nullable;

/**
 * What one request is about, from asking to release.
 *
 * @param terms the options, with the locker's defaults filled in
 * @param firing present for a job
 */
record Subject(
    String name,
    OptionValues terms,
    @Nullable Firing firing,
    Owner owner,
    LockTracer.@Nullable Span span) {

  @Nullable String schedule() {
    return firing == null ? null : firing.schedule();
  }

  @Override
  public String toString() {
    return firing == null
        ? "Lock " + Settings.quote(name)
        : "Job " + Settings.quote(name) + " (" + firing + ")";
  }
}
