package dev.soloist.release;

import dev.soloist.Locker;
import dev.soloist.shedlock.SoloistLockProvider;
import java.time.Duration;
import java.time.Instant;
import net.javacrumbs.shedlock.core.DefaultLockingTaskExecutor;
import net.javacrumbs.shedlock.core.LockConfiguration;

final class ShedLockUser {
  private ShedLockUser() {}

  public static void main(String[] args) {
    Runnable job = Proof::job;
    new DefaultLockingTaskExecutor(new SoloistLockProvider(Locker.open(args[0])))
        .executeWithLock(
            job, new LockConfiguration(Instant.now(), "job", Duration.ofHours(1), Duration.ZERO));
    Proof.exit();
  }
}
