package dev.soloist.release;

import dev.soloist.Lease;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Ends the program, with exit code 0 only if its job ran under a lease. */
final class Proof {
  private static final CompletableFuture<Lease> LEASE = new CompletableFuture<>();

  private Proof() {}

  static void job() {
    Lease.current().ifPresent(LEASE::complete);
  }

  static void exit() {
    Lease lease = LEASE.completeOnTimeout(null, 1, TimeUnit.MINUTES).join();
    System.out.println(lease == null ? "Nothing ran under a lease" : "Ran: " + lease);
    System.exit(lease == null ? 1 : 0);
  }
}
