package dev.soloist.internal.support;

import static java.util.stream.Collectors.joining;

import dev.soloist.spi.Settings;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds what a mistyped name may have meant. */
public final class SimilarNames {
  private static final int SHOWN = 3;

  private record Candidate(String name, int distance) {}

  private SimilarNames() {}

  /** Returns a question that offers the nearest names, unless none is near. */
  public static Optional<String> suggest(String typed, Stream<String> names) {
    String wanted = typed.strip().toLowerCase(Locale.ROOT);
    int limit = Math.max(2, wanted.length() / 4);
    String nearest =
        names
            .map(
                name -> new Candidate(name, distance(wanted, name.toLowerCase(Locale.ROOT), limit)))
            .filter(candidate -> candidate.distance() <= limit)
            .sorted(Comparator.comparingInt(Candidate::distance).thenComparing(Candidate::name))
            .limit(SHOWN)
            .map(candidate -> Settings.quote(candidate.name()))
            .collect(joining(" or "));
    return nearest.isEmpty() ? Optional.empty() : Optional.of("Did you mean " + nearest + "?");
  }

  /** The edit distance. A name that contains the typed one is just near enough. */
  private static int distance(String typed, String name, int limit) {
    int[] row = IntStream.rangeClosed(0, name.length()).toArray();
    for (int i = 0; i < typed.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 1; j <= name.length(); j++) {
        int replaced = diagonal + (typed.charAt(i) == name.charAt(j - 1) ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
      }
    }
    return name.contains(typed) ? Math.min(row[name.length()], limit) : row[name.length()];
  }
}
