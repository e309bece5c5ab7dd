package dev.soloist.spring.scheduling;

import java.time.Clock;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.concurrent.SimpleAsyncTaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.util.ErrorHandler;

/** Spring's two schedulers, which compute a trigger's next time at different moments. */
enum Threading {
  /** After the run. */
  POOL,
  /** At the hand-off to a new thread, which is a virtual one where the JDK has them. */
  THREAD_PER_TASK;

  static final boolean VIRTUAL = Runtime.version().feature() >= 21;

  TaskScheduler scheduler(Clock clock, ErrorHandler errors) {
    if (this == POOL) {
      ThreadPoolTaskScheduler pool = new ThreadPoolTaskScheduler();
      pool.setClock(clock);
      pool.setErrorHandler(errors);
      return pool;
    }
    SimpleAsyncTaskScheduler simple = new SimpleAsyncTaskScheduler();
    simple.setVirtualThreads(VIRTUAL);
    simple.setClock(clock);
    simple.setErrorHandler(errors);
    return simple;
  }

  /** Returns a scheduler that runs one task at a time. */
  TaskScheduler inOrder(Clock clock, ErrorHandler errors) {
    TaskScheduler scheduler = scheduler(clock, errors);
    if (scheduler instanceof SimpleAsyncTaskScheduler simple) {
      simple.setConcurrencyLimit(1);
    }
    return scheduler;
  }
}
