package dev.soloist.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.regex.Pattern;

/** Turns names into file names that every file system accepts and keeps apart. */
final class FileNames {
  private static final Pattern PLAIN = Pattern.compile("[a-z0-9][a-z0-9._-]{0,79}");
  private static final Pattern SPELLED_OUT = Pattern.compile("\\w[\\w.:@=, -]{0,199}");
  private static final Pattern WINDOWS_DEVICE =
      Pattern.compile("(con|prn|aux|nul|com\\d|lpt\\d)(\\..*)?");
  private static final Pattern UNSAFE = Pattern.compile("[^a-z0-9]+");
  private static final int HINT_LENGTH = 40;
  private static final int HASH_BYTES = 16;

  private FileNames() {}

  /**
   * Returns a plain name as it is, and any other as a readable hint, a tilde and a hash. The result
   * is lower-case ASCII, so neither case folding nor Unicode normalisation can merge two.
   */
  static String stem(String name) {
    if (PLAIN.matcher(name).matches() && !WINDOWS_DEVICE.matcher(name).matches()) {
      return name;
    }
    StringBuilder hint = new StringBuilder();
    // Only ASCII is folded: the rest of Unicode's case table differs between JDKs.
    name.chars().forEach(c -> hint.append(c < 0x80 ? Character.toLowerCase((char) c) : '_'));
    String safe = UNSAFE.matcher(hint).replaceAll("_");
    return safe.substring(0, Math.min(safe.length(), HINT_LENGTH))
        + "~"
        + HexFormat.of().formatHex(sha256(name), 0, HASH_BYTES);
  }

  /** Returns the name as a script on Linux would write it, if that is safe, and else its stem. */
  static String spelledOut(String name) {
    return SPELLED_OUT.matcher(name).matches() ? name : stem(name);
  }

  /** Returns how the stems of all names with this prefix start, as far as that is simple to say. */
  static String stemPrefix(String prefix) {
    return prefix.matches("(?s)[a-z]{1,20}/.*")
        ? prefix.substring(0, prefix.indexOf('/')) + "_"
        : "";
  }

  /** Returns a number below 2^62 that is the same for the text in every process. */
  static long hash(String text) {
    return ByteBuffer.wrap(sha256(text)).getLong() >>> 2;
  }

  /** Returns which of 16 mutexes and token floors a name has. Part of the stored format. */
  static String stripe(String name) {
    return Long.toHexString(hash(name) % 16);
  }

  private static byte[] sha256(String text) {
    try {
      return MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8));
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("Every JDK has SHA-256", e);
    }
  }
}
