package dev.soloist.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.soloist.spi.LedgerText;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The highest token of any removed marker in a stripe of names. It lets a marker go without a trace
 * while the name's tokens still rise, even if the clock steps back.
 */
record TokenFloor(Path file) {
  private static final Pattern TEXT = Pattern.compile("format=1\nlast-token=(\\d{1,18})\n\nend\n");

  long read() throws IOException {
    Optional<byte[]> bytes = Disk.read(file);
    if (bytes.isEmpty()) {
      return 0;
    }
    String stored = new String(bytes.get(), UTF_8);
    LedgerText.checkFormat(stored, Messages.path(file));
    Matcher text = TEXT.matcher(stored);
    if (!text.matches()) {
      throw Folder.damaged(file, "it is not a token floor of format 1");
    }
    return Long.parseLong(text.group(1));
  }

  void raise(long token, DirectoryMutex mutex) throws IOException {
    if (token > read()) {
      mutex.replace(file, "format=1\nlast-token=" + token + "\n\nend\n");
    }
  }
}
