package dev.soloist.internal.dashboard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.soloist.Firing;
import dev.soloist.JobOptions;
import dev.soloist.LockAdmin;
import dev.soloist.Locker;
import dev.soloist.jobs.HistoryEntry;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RunTest {

  @Test
  void aRunWhoseEndHasNotReachedTheHistoryIsNoCrash() {
    try (Locker locker = Locker.open("memory:")) {
      LockAdmin admin = locker.admin();
      List<HistoryEntry> whileRunning = new ArrayList<>();
      locker
          .jobs()
          .run(
              "billing",
              Firing.at(Instant.now()),
              JobOptions.defaults().withHistory(true),
              lease -> {
                await()
                    .atMost(Duration.ofMinutes(1))
                    .until(() -> whileRunning.addAll(admin.history("billing").toList()));
                assertThat(marks(admin, whileRunning)).containsExactly(Mark.RUNNING);
              });

      assertThat(marks(admin, whileRunning)).containsExactly(Mark.SUCCEEDED);
    }
  }

  private static List<Mark> marks(LockAdmin admin, List<HistoryEntry> history) {
    return Run.of(admin.job("billing"), history.stream(), Instant.now()).map(Run::mark).toList();
  }
}
