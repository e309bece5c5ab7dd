package dev.soloist.examples.recipes;

import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import java.time.Duration;

class SharedWithScripts {
  void export(String folder, Runnable export) {
    LockOptions patient = LockOptions.defaults().withWait(Duration.ofMinutes(5));
    try (Locker host = Locker.open("file:" + folder + "?flock=true");
        Lease lease = host.acquire("export", patient)) {
      export.run();
    }
  }
}
