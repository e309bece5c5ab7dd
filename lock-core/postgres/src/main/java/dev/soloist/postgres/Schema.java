package dev.soloist.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.regex.Pattern;

/**
 * Where the tables are. The SQL files use the default names, so that they run as they are shipped,
 * and this puts other names in their place.
 */
record Schema(String name, String table) {
  // Nothing here needs an escape, in an identifier, a string or a replacement.
  private static final Pattern IDENTIFIER = Pattern.compile("[\\w-]+");
  private static final Pattern QUALIFIED = Pattern.compile("\\bsoloist\\.(locks|fence)(\\w*)");

  static final Schema DEFAULT = new Schema("soloist", "locks");

  Schema {
    check("schema", name, 63);
    // The server cuts identifiers at 63 bytes, and the table's name is the start of longer ones.
    check("table", table, 48);
  }

  private static void check(String what, String identifier, int maxLength) {
    if (!IDENTIFIER.matcher(identifier).matches() || identifier.length() > maxLength) {
      // Without the value, which may have run on into a URL's password.
      throw new IllegalArgumentException(
          "%s must be 1 to %s ASCII letters, digits, '_' or '-'".formatted(what, maxLength));
    }
  }

  /** Returns the text of one of this package's SQL files. */
  static String resource(String file) {
    try (InputStream in = requireNonNull(Schema.class.getResourceAsStream(file), file)) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns one of this package's SQL files, with these names. */
  String sql(String file) {
    return rename(resource(file));
  }

  /** Returns the SQL with these names for the default ones. */
  String rename(String sql) {
    return QUALIFIED
        .matcher(sql)
        .replaceAll(
            m -> "\"" + name + "\".\"" + (m.group(1).equals("locks") ? table : "$1") + "$2\"")
        .replace("create schema soloist;", "create schema \"" + name + "\";")
        .replace("nspname = 'soloist'", "nspname = '" + name + "'")
        .replace("quote_ident('soloist')", "quote_ident('" + name + "')");
  }

  @Override
  public String toString() {
    return name + "." + table;
  }
}
