package dev.soloist.file;

import static java.nio.file.StandardWatchEventKinds.ENTRY_CREATE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_DELETE;

import dev.soloist.LockStoreException;
import dev.soloist.spi.LockStore;
import java.io.IOException;
import java.nio.file.Path;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Turns the file system's change notices into hints for waiters. They do not cover other hosts, or
 * a holder's death; the engine's poll does.
 */
final class RecordWatcher {
  private static final class Watcher {
    final Path record;
    final Runnable hint;

    /** Who was in the record at the last look. Only the watching thread uses this. */
    @Nullable Set<String> occupants;

    Watcher(Path record, Runnable hint) {
      this.record = record;
      this.hint = hint;
    }
  }

  private final Folder folder;
  private final Set<Watcher> watchers = ConcurrentHashMap.newKeySet();
  private @Nullable Thread thread;
  private volatile boolean flowing;
  private boolean closed;

  RecordWatcher(Folder folder) {
    this.folder = folder;
  }

  synchronized LockStore.Watch watch(String name, Runnable hint) {
    Watcher watcher = new Watcher(folder.recordOf(name), hint);
    watchers.add(watcher);
    if (flowing) {
      hint.run();
    } else if (!closed && (thread == null || !thread.isAlive())) {
      thread = new Thread(null, this::run, "soloist-file-watcher", 0, false);
      thread.setDaemon(true);
      thread.start();
    }
    return () -> watchers.remove(watcher);
  }

  synchronized void close() {
    closed = true;
    if (thread != null) {
      thread.interrupt();
    }
  }

  private void run() {
    try (WatchService notices = folder.path().getFileSystem().newWatchService()) {
      // A record that is renamed into place shows as created.
      WatchKey key = folder.path().register(notices, ENTRY_CREATE, ENTRY_DELETE);
      flowing = true;
      watchers.forEach(watcher -> watcher.hint.run());
      while (key.reset()) {
        Set<Object> files = new HashSet<>();
        notices.take().pollEvents().forEach(event -> files.add(event.context()));
        // Where notices were dropped, the file is null.
        watchers.stream()
            .filter(watcher -> files.contains(watcher.record.getFileName()) || files.contains(null))
            .forEach(this::look);
      }
    } catch (IOException e) {
      System.getLogger(RecordWatcher.class.getName())
          .log(
              System.Logger.Level.DEBUG, "No change notices; waiters will poll", Messages.cause(e));
    } catch (InterruptedException e) {
      // The store was closed.
    } finally {
      flowing = false;
    }
  }

  /** A queued writer rewrites the record each time it asks, and must not wake itself by that. */
  private void look(Watcher watcher) {
    Set<String> occupants = new HashSet<>();
    try {
      folder
          .read(watcher.record)
          .ifPresent(
              ledger -> {
                ledger
                    .seats()
                    .forEach(
                        seat ->
                            occupants.add(seat.holder().token() + " " + seat.holder().released()));
                occupants.addAll(ledger.waiters().keySet());
              });
    } catch (IOException | LockStoreException e) {
      // The hint makes the waiter ask, and so hear of the fault.
    }
    if (occupants.isEmpty() || !occupants.equals(watcher.occupants)) {
      watcher.occupants = occupants;
      watcher.hint.run();
    }
  }
}
