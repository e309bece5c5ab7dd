package dev.soloist.spi;

import java.time.Duration;
import java.util.Map;
import java.util.Set;

/**
 * A store's answer to a batch of renewals. A holder in neither part could not be reached, as when
 * one shard is down, and the engine asks again.
 *
 * @param validFor by holder id, what {@link AcquireResult.Granted#validFor} says of a grant
 * @param gone the ids that surely hold nothing any more
 */
public record RenewResult(Map<String, Duration> validFor, Set<String> gone) {}
