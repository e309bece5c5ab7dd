package dev.soloist.internal.schedule;

import dev.soloist.internal.event.Events;
import dev.soloist.internal.job.Contests;
import dev.soloist.internal.registry.JobRecords;
import dev.soloist.internal.registry.Membership;
import dev.soloist.internal.registry.SharedClock;
import dev.soloist.internal.time.Timeline;
import dev.soloist.spi.LockStore;
import java.util.concurrent.Executor;

/**
 * What the registrations of one locker share.
 *
 * @param worker reads the store
 * @param timer hands firings to executors, and never waits for the store
 */
record Services(
    LockStore store,
    Contests contests,
    JobRecords records,
    Membership membership,
    SharedClock clock,
    Timeline timeline,
    Events events,
    Executor worker,
    Executor timer) {}
