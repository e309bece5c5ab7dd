/**
 * Mutexes across JobRunr jobs and servers. Mark jobs with {@link dev.soloist.jobrunr.JobMutex}, and
 * give each server a {@link dev.soloist.jobrunr.JobMutexFilter}.
 */
@NullMarked
package dev.soloist.jobrunr;

import org.jspecify.annotations.NullMarked;
