package dev.soloist.internal.bridge;

import dev.soloist.Firing;
import dev.soloist.LockTracer;
import dev.soloist.Owner;
import dev.soloist.internal.options.LockSettings;
import dev.soloist.spi.Claim;
import dev.soloist.spi.Settings;
import org.jspecify.annotations.Nullable;

/**
 * What one request is about, from asking to release.
 *
 * @param options with the locker's defaults filled in
 * @param firing present for a job
 * @param schedule the id under which the firing is claimed, which for a retry is not its own
 * @param silent true for a request that the engine makes for itself, of which no event tells
 */
public record RequestContext(
    String name,
    LockSettings options,
    @Nullable Firing firing,
    @Nullable String schedule,
    Owner owner,
    LockTracer.@Nullable Span span,
    boolean silent) {

  public RequestContext claiming(@Nullable Claim claim) {
    return claim == null
        ? this
        : new RequestContext(name, options, firing, claim.schedule(), owner, span, silent);
  }

  @Override
  public String toString() {
    return firing == null
        ? "Lock " + Settings.quote(name)
        : "Job " + Settings.quote(name) + " (" + firing + ")";
  }
}
