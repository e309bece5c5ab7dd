package dev.soloist.file;

import com.sun.jna.Function;
import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.Map;

/** Linux's {@code flock(2)}, which the JDK lacks. The only class that needs JNA. */
final class LibC {
  private static final int LOCK_SH = 1;
  private static final int LOCK_EX = 2;
  private static final int LOCK_NB = 4;
  private static final int LOCK_UN = 8;
  private static final int EWOULDBLOCK = 11;

  /** Paths must be encoded as the JDK encodes them. */
  private final NativeLibrary library =
      NativeLibrary.getInstance(
          Platform.C_LIBRARY_NAME,
          Map.of(Library.OPTION_STRING_ENCODING, System.getProperty("sun.jnu.encoding", "UTF-8")));

  /**
   * Opens a file with close-on-exec, or a child process could keep the lock after this one's death.
   * Unlike {@code open}, {@code fopen} has no flags that differ between processors.
   */
  OpenFile open(Path file) throws IOException {
    Pointer stream = function("fopen").invokePointer(new Object[] {file.toString(), "re"});
    if (stream == null) {
      throw failure(file, Native.getLastError());
    }
    return new OpenFile(file, stream);
  }

  private Function function(String name) {
    return library.getFunction(name);
  }

  private IOException failure(Path file, int errno) {
    String reason = function("strerror").invokeString(new Object[] {errno}, false);
    return new FileSystemException(file.toString(), null, reason);
  }

  /** An open file description, which is what owns such a lock. */
  final class OpenFile {
    private final Path file;
    private final Pointer stream;

    private OpenFile(Path file, Pointer stream) {
      this.file = file;
      this.stream = stream;
    }

    boolean tryLock(boolean exclusive) throws IOException {
      return flock((exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB);
    }

    void unlock() throws IOException {
      flock(LOCK_UN);
    }

    private boolean flock(int operation) throws IOException {
      int descriptor = function("fileno").invokeInt(new Object[] {stream});
      if (function("flock").invokeInt(new Object[] {descriptor, operation}) == 0) {
        return true;
      }
      int errno = Native.getLastError();
      if (errno != EWOULDBLOCK) {
        throw failure(file, errno);
      }
      return false;
    }

    void close() {
      function("fclose").invokeInt(new Object[] {stream});
    }
  }
}
