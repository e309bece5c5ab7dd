/** What records say of jobs and replicas: schedules, history, pending retries and heartbeats. */
@NullMarked
package dev.soloist.internal.registry;

import org.jspecify.annotations.NullMarked;
