package dev.soloist.internal.dashboard;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** What was typed into a search box. A text matches if it has each word, in any case. */
record Search(String text, List<String> words) {

  static Search of(Request request) {
    String text = request.get("q").strip();
    return new Search(
        text, Stream.of(text.toLowerCase(Locale.ROOT).split("\\s+", -1)).distinct().toList());
  }

  boolean matches(String name) {
    return text.isEmpty() || words.stream().allMatch(name.toLowerCase(Locale.ROOT)::contains);
  }
}
