package dev.soloist.spi;

import dev.soloist.Outcome;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A request to end a hold, or to give up a place in line.
 *
 * @param name the lock's name
 * @param holderId the holder or waiter
 * @param keepFor if positive, a live holder is marked as released and keeps the name for exactly
 *     this long, whatever becomes of its process; if zero, it goes at once. Whole milliseconds.
 * @param schedule for a job, the schedule whose run ends, provided that the run is this holder's
 *     and is unfinished
 * @param outcome how that run ended; null gives the claim back, by restoring the run before it. A
 *     claim that a later one has ever replaced stays, as an unfinished run.
 */
public record Release(
    String name,
    String holderId,
    Duration keepFor,
    @Nullable String schedule,
    @Nullable Outcome outcome) {}
