package dev.soloist.faults;

import java.util.Locale;

/** What the checker checks, each with the words for what breaks it. */
enum Promise {
  ONCE("Firings that ran twice"),
  NONE_MISSED("Firings missed without a cause"),
  COVERAGE("Coverage below 90%"),
  CAUGHT_UP("Firings that were not caught up"),
  RETRIES("Failed firings that were not retried"),
  REQUESTS("Requests lost, repeated or misreported"),
  HISTORY("Disagreements between history and replicas"),
  DELAY("Fixed delays cut short or stuck"),
  PAUSE("Runs during a pause"),
  LEADER("Stretches without a leader"),
  EXCLUSION("Too many valid holders"),
  NOTICE("Running holders told after a successor began"),
  TOKENS("Tokens that did not rise"),
  FENCING("Valid holders fenced out, or updates lost"),
  CLEAN_STOP("Locks left or runs cut off by a graceful stop"),
  NO_LEAK("Locks, threads or connections leaked"),
  SOUND_RUN("Other errors");

  final String violations;

  Promise(String violations) {
    this.violations = violations;
  }

  static Promise parse(String text) {
    return valueOf(text.toUpperCase(Locale.ROOT).replace('-', '_'));
  }

  /** Returns the name on the command line. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
