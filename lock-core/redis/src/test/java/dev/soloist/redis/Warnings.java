package dev.soloist.redis;

import dev.soloist.servers.RedisServer;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Collects the warnings that stores log. */
final class Warnings extends Handler implements AutoCloseable {
  private final Logger logger = Logger.getLogger(RedisLockStore.class.getName());
  private final Queue<String> messages = new ConcurrentLinkedQueue<>();

  Warnings() {
    logger.addHandler(this);
  }

  List<String> about(RedisServer server) {
    return messages.stream().filter(text -> text.contains(server.address() + " ")).toList();
  }

  @Override
  public void publish(LogRecord record) {
    if (record.getLevel().equals(Level.WARNING)) {
      messages.add(record.getMessage());
    }
  }

  @Override
  public void flush() {}

  @Override
  public void close() {
    logger.removeHandler(this);
  }
}
