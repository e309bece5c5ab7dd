package dev.soloist.jdbc;

import dev.soloist.LockException;
import dev.soloist.spi.Settings;

/** A newer holder has written to the resource. The transaction can commit nothing; roll it back. */
public final class StaleTokenException extends LockException {
  private static final long serialVersionUID = 1L;

  private final String resource;
  private final long token;
  private final long highest;

  StaleTokenException(String resource, long token, long highest) {
    super(
        "Token %s is stale: %s has seen %s, so the lock has passed to another holder. Roll back, and do not retry with this token"
            .formatted(token, Settings.quote(resource), highest),
        null);
    this.resource = resource;
    this.token = token;
    this.highest = highest;
  }

  /** Returns the resource's name. */
  public String resource() {
    return resource;
  }

  /** Returns the token that was refused. */
  public long token() {
    return token;
  }

  /** Returns the highest token that the resource has seen. */
  public long highest() {
    return highest;
  }
}
