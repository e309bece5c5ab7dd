package dev.soloist.file;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The mutex of one name's steps, which the kernel frees if its process dies.
 *
 * <p>A release or renewal that has to wait locks a second file meanwhile. Other steps give the
 * mutex straight back while that file is locked.
 */
record KernelMutex(Path file, Path priorityFile, Path guardFile) {

  KernelLock take(Priority priority, Deadline deadline) throws IOException {
    KernelLock waiting = null;
    try {
      while (true) {
        KernelLock lock = priority == Priority.HIGH ? tryLock(file) : tryLockUnlessWanted();
        if (lock != null) {
          return lock;
        }
        if (priority == Priority.HIGH && waiting == null) {
          waiting = tryLock(priorityFile);
        }
        deadline.pause(file);
      }
    } finally {
      if (waiting != null) {
        waiting.close();
      }
    }
  }

  private @Nullable KernelLock tryLockUnlessWanted() throws IOException {
    KernelLock lock = tryLock(file);
    if (lock == null || !Files.exists(priorityFile)) {
      return lock;
    }
    boolean free = false;
    try (KernelLock probe = tryLock(priorityFile)) {
      free = probe != null;
    } finally {
      if (!free) {
        lock.close();
      }
    }
    return free ? lock : null;
  }

  private @Nullable KernelLock tryLock(Path target) throws IOException {
    return KernelLock.tryLock(target, guardFile);
  }
}
