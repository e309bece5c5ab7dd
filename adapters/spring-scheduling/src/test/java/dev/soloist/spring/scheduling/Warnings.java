package dev.soloist.spring.scheduling;

import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.logging.Handler;
import java.util.logging.LogRecord;

/** Collects what the adapter logs. Tests run in parallel, so each looks for its own job's name. */
final class Warnings extends Handler {
  // Held here, since java.util.logging forgets a logger that nobody refers to.
  private final java.util.logging.Logger logger =
      java.util.logging.Logger.getLogger(SingletonTaskScheduler.class.getName());
  private final Queue<String> messages = new ConcurrentLinkedQueue<>();

  static final Warnings ALL = new Warnings();

  private Warnings() {
    logger.addHandler(this);
  }

  List<String> about(String job) {
    return messages.stream().filter(message -> message.contains(job)).toList();
  }

  @Override
  public void publish(LogRecord entry) {
    messages.add(entry.getMessage());
  }

  @Override
  public void flush() {}

  @Override
  public void close() {}
}
