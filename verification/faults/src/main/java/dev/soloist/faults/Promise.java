package dev.soloist.faults;

/** What the checker checks. */
enum Promise {
  ONCE("No firing runs twice"),
  NONE_MISSED("No firing is missed while healthy"),
  EXCLUSION("No more valid holders than the mode allows"),
  NOTICE("A running holder hears of a loss first"),
  TOKENS("Tokens rise"),
  COUNTER("The fenced counters lose no update"),
  NO_LEAK("No lock, thread or connection leaks"),
  SOUND_RUN("The run did work, and nothing else went wrong");

  final String text;

  Promise(String text) {
    this.text = text;
  }
}
