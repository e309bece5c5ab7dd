package dev.soloist.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;

/** Writes a history. Each line is one unbuffered append, so SIGKILL loses nothing written. */
final class Journal implements AutoCloseable {
  static final String SUFFIX = ".history";
  static final String CONDUCTOR = "conductor";

  // Not a channel, which an interrupt would close.
  private final FileOutputStream file;

  Journal(Path folder, String process) throws IOException {
    file = new FileOutputStream(folder.resolve(process + SUFFIX).toFile(), true);
  }

  void write(Event.Type type, Object... fields) {
    writeAt(System.nanoTime(), type, fields);
  }

  void writeAt(long time, Event.Type type, Object... fields) {
    StringBuilder line = new StringBuilder().append(time).append(' ').append(type);
    for (Object field : fields) {
      line.append(' ').append(String.valueOf(field).replace('\n', ' '));
    }
    try {
      file.write(line.append('\n').toString().getBytes(UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
