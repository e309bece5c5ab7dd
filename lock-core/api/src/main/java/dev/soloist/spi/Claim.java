package dev.soloist.spi;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A job's claim on a firing. A manual run has no time and no delay, so only a pause refuses it.
 *
 * @param schedule which of the job's runs to compare with and replace; text like a name
 * @param firing the nominal time in whole milliseconds, or null if the delay decides
 * @param delay without a nominal time, the least time since the last run finished
 * @param maxAhead how far the nominal time may be ahead of the store's clock
 * @param maxAttempts how often one nominal time may be granted, if its holders keep crashing
 */
public record Claim(
    String schedule,
    @Nullable Instant firing,
    Duration delay,
    Duration maxAhead,
    int maxAttempts) {}
