package dev.soloist;

/**
 * The result of one check of a store's set-up.
 *
 * @param check what was checked, such as {@code eviction policy}
 * @param severity how much it matters
 * @param detail what was found, and for a fault the next step; one line, with no secret
 */
public record Finding(String check, Severity severity, String detail) {

  /** How much a finding matters. */
  public enum Severity {
    /** Nothing to do. */
    OK,
    /** Locks work, with a weaker guarantee, or the check could not be made. */
    WARNING,
    /** Locks do not work. */
    ERROR
  }
}
