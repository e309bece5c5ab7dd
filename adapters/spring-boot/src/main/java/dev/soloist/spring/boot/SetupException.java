package dev.soloist.spring.boot;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A mistake that stops start-up, and its remedy. Neither shows a secret. */
final class SetupException extends IllegalStateException {
  private static final long serialVersionUID = 1L;

  final String description;
  final String action;

  SetupException(String description, String action) {
    this(description, action, null);
  }

  SetupException(String description, String action, @Nullable Throwable cause) {
    super(description + " " + action, cause);
    this.description = description;
    this.action = action;
  }

  /** Runs a step that reads the property, and blames the property if the step refuses a value. */
  static <T> T blaming(String property, Supplier<T> step) {
    try {
      return step.get();
    } catch (IllegalArgumentException e) {
      throw new SetupException(
          "Cannot use " + property + ": " + sentence(e), "Correct the configuration.", e);
    }
  }

  static String sentence(Exception e) {
    String message = String.valueOf(e.getMessage());
    return message.endsWith(".") ? message : message + ".";
  }
}
