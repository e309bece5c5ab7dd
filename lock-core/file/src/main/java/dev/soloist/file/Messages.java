package dev.soloist.file;

import dev.soloist.spi.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.regex.Pattern;

/**
 * Makes paths fit for messages. A mistyped URL, such as {@code file:/locks;password=x}, puts a
 * secret into the folder's path. Such a folder is valid, so it is masked and not refused.
 */
final class Messages {
  private static final Pattern SECRET =
      Pattern.compile("(?s)(?<=[;&?#,\\s])\\s*[\\w.-]+\\s*=.*|(?<=[^/\\\\]:)(?![\\\\]).*@");

  private Messages() {}

  static String path(Path path) {
    return text(path.toString());
  }

  /** Masks a text that may hold a path, up to its end. */
  static String text(String text) {
    return Settings.printable(SECRET.matcher(text).replaceAll("***"));
  }

  /** Returns the failure, or a copy without the secret if its message has one. */
  static IOException cause(IOException failure) {
    if (!SECRET.matcher(String.valueOf(failure.getMessage())).find()) {
      return failure;
    }
    IOException masked =
        new IOException(failure.getClass().getName() + ": " + text("" + failure.getMessage()));
    masked.setStackTrace(failure.getStackTrace());
    return masked;
  }
}
