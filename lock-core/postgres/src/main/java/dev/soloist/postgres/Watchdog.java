package dev.soloist.postgres;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.sql.SQLException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;

/** Limits a large request, which can block in a write that no socket timeout ends. */
record Watchdog(Config config, ScheduledExecutorService timer) {
  <T> T guard(Link link, Connections.Work<T> work) throws SQLException {
    Future<?> alarm;
    try {
      alarm = timer.schedule(link::abort, 2L * config.timeoutMillis(), MILLISECONDS);
    } catch (RejectedExecutionException e) {
      throw Errors.closed(config);
    }
    try {
      return work.on(link);
    } finally {
      alarm.cancel(false);
    }
  }
}
