package dev.soloist.internal.schedule;

import java.time.Instant;

/**
 * A firing that this replica has asked the store for.
 *
 * @param after the newest firing that was accounted for by then. A claim passes over all between.
 */
record Asked(Instant after, Instant firing) {}
