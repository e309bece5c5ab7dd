package dev.soloist.release;

import dev.soloist.Firing;
import dev.soloist.JobGuard;
import dev.soloist.Locker;
import java.time.Instant;

final class CoreUser {
  private CoreUser() {}

  public static void main(String[] args) {
    try (Locker locker = Locker.open(args[0])) {
      JobGuard.of(locker).run("core", Firing.at(Instant.now()), lease -> Proof.job());
    }
    Proof.exit();
  }
}
