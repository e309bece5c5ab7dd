package dev.soloist.internal.schedule;

import dev.soloist.jobs.HistoryEntry;
import java.time.Instant;

/**
 * A time in which the claims show no firing, and what this replica knows of the reasons.
 *
 * @param after not included
 * @param busyUntil until when the last run went on
 * @param start from when this replica's scheduler has fired the job
 * @param cause the reason for the firings after both
 */
record Gap(
    Instant after, Instant through, Instant busyUntil, Instant start, HistoryEntry.Cause cause) {}
