package dev.soloist.bench;

import java.util.ArrayDeque;
import java.util.Deque;

/** Servers and clients, closed in the reverse order of their opening. */
final class Resources implements AutoCloseable {
  private final Deque<AutoCloseable> open = new ArrayDeque<>();

  synchronized <T extends AutoCloseable> T add(T resource) {
    open.push(resource);
    return resource;
  }

  void onClose(AutoCloseable action) {
    add(action);
  }

  @Override
  public synchronized void close() throws Exception {
    while (!open.isEmpty()) {
      open.pop().close();
    }
  }
}
