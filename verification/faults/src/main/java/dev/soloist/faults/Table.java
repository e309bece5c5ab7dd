package dev.soloist.faults;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;

/** Sets runs side by side, in Markdown. */
final class Table {
  record Column(Store store, Verdict verdict) {}

  private final List<Column> columns;
  private final StringBuilder text = new StringBuilder();

  private Table(List<Column> columns) {
    this.columns = columns;
  }

  static String of(List<Column> columns) {
    return new Table(columns).write();
  }

  private String write() {
    text.append(
        columns.stream().map(c -> "`" + c.store() + "`").collect(joining(" | ", "| | ", " |\n")));
    text.append("|---|").append("--:|".repeat(columns.size())).append('\n');
    for (Figure figure : Figure.values()) {
      row(
          figure.label,
          verdict ->
              figure == Figure.COVERED
                  ? verdict.coveragePercent() + "%"
                  : number(verdict.figure(figure)));
    }
    for (Promise promise : Promise.values()) {
      row("**" + promise.violations + "**", verdict -> violations(verdict, promise));
    }
    text.append("\n| Store | Figure in brackets | Known limit |\n|---|---|---|\n");
    for (Column column : columns) {
      for (Promise promise : Promise.values()) {
        Map<String, Integer> counted = column.verdict().counted(promise);
        if (!counted.isEmpty()) {
          String limits =
              counted.entrySet().stream()
                  .map(limit -> limit.getKey() + ": " + number(limit.getValue()))
                  .collect(joining("; "));
          text.append("| `%s` | %s | %s |\n".formatted(column.store(), promise.violations, limits));
        }
      }
    }
    return text.toString();
  }

  private static String violations(Verdict verdict, Promise promise) {
    int counted = verdict.counted(promise).values().stream().mapToInt(n -> n).sum();
    return number(verdict.failures(promise).size())
        + (counted == 0 ? "" : " (" + number(counted) + ")");
  }

  private void row(String label, Function<Verdict, String> cell) {
    text.append("| ").append(label);
    columns.forEach(column -> text.append(" | ").append(cell.apply(column.verdict())));
    text.append(" |\n");
  }

  private static String number(long value) {
    return String.format(Locale.ROOT, "%,d", value);
  }
}
