package dev.soloist.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.GsonBuilder;
import dev.soloist.spi.Settings;
import java.io.PrintWriter;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Help.Ansi;

/** The standard streams. Text from users and stores cannot control the terminal through them. */
final class Terminal {
  private final PrintWriter out = new PrintWriter(System.out, true, UTF_8);
  private final PrintWriter err = new PrintWriter(System.err, true, UTF_8);

  void say(String line) {
    out.println(Settings.printable(line));
  }

  void warn(String message) {
    err.println("soloist: " + Settings.printable(message.strip().replaceAll("\\s*\\R\\s*", " ")));
  }

  /** Gson leaves the control characters from U+007F on as they are, so those are escaped here. */
  void json(Object value) {
    new GsonBuilder()
        .serializeNulls()
        .disableHtmlEscaping()
        .setPrettyPrinting()
        .create()
        .toJson(value)
        .lines()
        .forEach(line -> out.print(Settings.printable(line) + System.lineSeparator()));
    out.flush();
  }

  /** Prints the rows under the heading, each column as wide as its widest cell. */
  void table(List<String> heading, List<List<String>> rows) {
    List<List<String>> all =
        Stream.concat(Stream.of(heading), rows.stream())
            .map(row -> row.stream().map(Settings::printable).toList())
            .toList();
    int[] widths = new int[heading.size()];
    Arrays.setAll(
        widths, column -> all.stream().mapToInt(row -> width(row.get(column))).max().orElse(0));
    for (List<String> row : all) {
      StringBuilder line = new StringBuilder();
      for (int column = 0; column < widths.length; column++) {
        String cell = row.get(column);
        line.append(cell).append(" ".repeat(widths[column] - width(cell) + 2));
      }
      out.println(line.toString().stripTrailing());
    }
  }

  private static int width(String cell) {
    // Picocli knows which characters take two columns. It would also read "@|" as markup.
    return Ansi.OFF.text(cell.replace('@', 'a')).getCJKAdjustedLength();
  }
}
