package dev.soloist.postgres;

import static java.util.stream.Collectors.joining;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.postgresql.PGProperty;

/**
 * Keeps secrets out of what the driver and the server say about a URL's values. After a mistyped
 * separator, as in {@code sslmode=disable;password=x}, any value may hold one.
 */
final class UrlSecrets {
  private static final Pattern PASSWORD =
      Pattern.compile("(?i)[;?&,:\\s](ssl)?(password|passwd|pass|pwd)\\s*=");
  private static final Pattern PARAMETER = Pattern.compile("[;?]\\s*[\\w.-]+\\s*=");
  private static final Pattern SEPARATORS = Pattern.compile("[;?&,:=\\s]+");

  private static final Set<PGProperty> SECRET =
      Set.of(PGProperty.PASSWORD, PGProperty.SSL_PASSWORD);
  private static final Set<PGProperty> FREE_TEXT =
      Set.of(PGProperty.OPTIONS, PGProperty.APPLICATION_NAME);

  private UrlSecrets() {}

  /** Returns whether the driver and the server may quote the property's value. */
  static boolean mayBeQuoted(PGProperty property) {
    return !SECRET.contains(property) && !property.getName().matches("(?i).*factoryArg");
  }

  /** Refuses a value that has swallowed a parameter, before it can get into anybody's log. */
  static void check(PGProperty property, String what, String value) {
    if (PASSWORD.matcher(value).find()
        || (!FREE_TEXT.contains(property) && PARAMETER.matcher(value).find())) {
      throw new IllegalArgumentException(
          "In the Postgres URL, %s runs on into another parameter; write them as ?key=value&key=value"
              .formatted(what));
    }
  }

  /** Returns what to hide: the driver's own URL, and all but the first word of each value. */
  static Pattern toHide(Collection<String> values) {
    Stream<String> words =
        values.stream()
            .flatMap(value -> SEPARATORS.splitAsStream(value.strip()).skip(1))
            .map(word -> "(?<!\\w)" + Pattern.quote(word) + "(?!\\w)");
    return Pattern.compile(
        Stream.concat(Stream.of("jdbc:postgresql:\\S+"), words).collect(joining("|")),
        Pattern.CASE_INSENSITIVE);
  }

  /** Returns the failure, or a masked copy without causes if it shows anything that is hidden. */
  static SQLException mask(SQLException failure, Pattern hidden) {
    StringWriter trace = new StringWriter();
    failure.printStackTrace(new PrintWriter(trace));
    return hidden.matcher(trace.toString()).find()
        ? new SQLException(
            hidden.matcher(Errors.reason(failure)).replaceAll("***"), failure.getSQLState())
        : failure;
  }
}
