package dev.soloist;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The last run of one of a job's schedules, which is also the claim on its firing.
 *
 * @param schedule the {@linkplain Firing#schedule schedule's id}
 * @param firing the nominal time; for a fixed delay or a manual run, the start
 * @param holderId the {@linkplain Holder#id id} of the grant that ran it
 * @param token that grant's fencing token
 * @param owner its process
 * @param startedAt when it was granted
 * @param finishedAt when its outcome was recorded; null while it is unfinished
 * @param outcome how it ended
 * @param attempt 1, or more for a rerun after a crash
 */
public record RunRecord(
    String schedule,
    Instant firing,
    String holderId,
    long token,
    Owner owner,
    Instant startedAt,
    @Nullable Instant finishedAt,
    Outcome outcome,
    int attempt) {}
