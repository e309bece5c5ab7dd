package dev.soloist.etcd;

import dev.soloist.spi.LockStore;
import io.etcd.jetcd.KeyValue;
import io.etcd.jetcd.Watch.Listener;
import io.etcd.jetcd.Watch.Watcher;
import io.etcd.jetcd.options.WatchOption;
import io.etcd.jetcd.watch.WatchEvent;
import io.etcd.jetcd.watch.WatchResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Hints whenever a key of a name is deleted. After any fault it starts again from the present, and
 * hints once for what it may have missed: it needs no history, so compaction cannot break it.
 */
final class NameWatch implements LockStore.Watch {
  private static final Duration RESTART_PAUSE = Duration.ofMillis(250);
  private static final WatchOption CHANGES =
      WatchOption.builder().isPrefix(true).withCreateNotify(true).withRequireLeader(true).build();

  private final Connection connection;
  private final Keys.OfName keys;
  private final Runnable hint;
  private final Consumer<NameWatch> onClose;
  private volatile boolean closed;
  private @Nullable Watcher watcher;

  /** Counts the streams, so that the end of an old one does not restart its successor. */
  private int generation;

  NameWatch(Connection connection, Keys.OfName keys, Runnable hint, Consumer<NameWatch> onClose) {
    this.connection = connection;
    this.keys = keys;
    this.hint = hint;
    this.onClose = onClose;
  }

  void start() {
    connection.later(Duration.ZERO, this::open);
  }

  @Override
  public void close() {
    closed = true;
    connection.later(Duration.ZERO, this::closeNow);
  }

  /** Ends the stream on this thread, for a store whose own thread is about to stop. */
  void closeNow() {
    closed = true;
    stop();
    onClose.accept(this);
  }

  private synchronized void open() {
    if (closed) {
      return;
    }
    int stream = generation;
    Runnable ended = () -> connection.later(Duration.ZERO, () -> restart(stream));
    try {
      Listener listener = io.etcd.jetcd.Watch.listener(this::deliver, error -> ended.run(), ended);
      watcher = connection.client().getWatchClient().watch(keys.all(), CHANGES, listener);
    } catch (RuntimeException e) {
      // Waiters poll as well, and their requests report what is wrong.
      ended.run();
    }
  }

  private void deliver(WatchResponse reply) {
    if (!closed && (reply.isCreatedNotify() || mayFree(reply.getEvents()))) {
      hint.run();
    }
  }

  /** A place in line that goes while a key is put has become a grant, which frees nothing. */
  private boolean mayFree(List<WatchEvent> events) {
    Set<Long> puts = new HashSet<>();
    List<KeyValue> deleted = new ArrayList<>();
    for (WatchEvent event : events) {
      if (event.getEventType() == WatchEvent.EventType.PUT) {
        puts.add(event.getKeyValue().getModRevision());
      } else {
        deleted.add(event.getKeyValue());
      }
    }
    return deleted.stream()
        .anyMatch(
            key ->
                !key.getKey().startsWith(keys.waiters()) || !puts.contains(key.getModRevision()));
  }

  private synchronized void restart(int stream) {
    if (stream == generation) {
      stop();
      connection.later(RESTART_PAUSE, this::open);
    }
  }

  private synchronized void stop() {
    generation++;
    if (watcher != null) {
      watcher.close();
      watcher = null;
    }
  }
}
