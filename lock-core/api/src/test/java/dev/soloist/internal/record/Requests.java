package dev.soloist.internal.record;

import dev.soloist.LockMode;
import dev.soloist.Outcome;
import dev.soloist.Owner;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.Claim;
import dev.soloist.spi.Release;
import dev.soloist.spi.Renewal;
import java.time.Duration;
import java.time.Instant;

/** Requests as the engine would send them, with a lease of 30 s. */
final class Requests {
  static final Duration LEASE = Duration.ofSeconds(30);
  private static final Owner OWNER = new Owner("host", 1, null, null);

  private Requests() {}

  static AcquireRequest lock(String name, String id) {
    return request(name, id, null);
  }

  static AcquireRequest job(String name, String id, Instant firing) {
    return request(name, id, new Claim("default", firing, Duration.ZERO, Duration.ofMinutes(5), 1));
  }

  private static AcquireRequest request(String name, String id, Claim claim) {
    return new AcquireRequest(
        name, id, LockMode.EXCLUSIVE, OWNER, LEASE, Duration.ZERO, false, claim);
  }

  static Renewal renewal(String name, String id) {
    return new Renewal(name, id, LEASE, Duration.ZERO);
  }

  /** Ends any run with the outcome, or gives its claim back. */
  static Release release(String name, String id, Outcome outcome) {
    return new Release(name, id, Duration.ZERO, "default", outcome);
  }
}
