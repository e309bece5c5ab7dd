package dev.soloist.examples.recipes;

import dev.soloist.Election;
import dev.soloist.Firing;
import dev.soloist.JobGuard;
import dev.soloist.JobOptions;
import dev.soloist.JobResult;
import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import dev.soloist.postgres.PostgresFence;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import javax.sql.DataSource;

/** The recipes that need nothing but a locker. */
final class Recipes {
  private final Locker locker;

  Recipes(Locker locker) {
    this.locker = locker;
  }

  boolean billOnce(Instant tick, Runnable billing) {
    JobResult result = JobGuard.of(locker).run("billing", Firing.at(tick), lease -> billing.run());
    return result.ran();
  }

  boolean refreshUnlessRunning(Runnable refresh) {
    Optional<Lease> maybe = locker.tryAcquire("refresh");
    if (maybe.isEmpty()) {
      return false;
    }
    try (Lease lease = maybe.get()) {
      refresh.run();
      return true;
    }
  }

  JobResult export(Instant tick, List<Runnable> batches) {
    JobOptions options = JobOptions.defaults().withMaxHold(Duration.ofHours(6));
    return JobGuard.of(locker)
        .run(
            "export",
            Firing.at(tick),
            options,
            lease -> {
              for (Runnable batch : batches) {
                if (!lease.isHeld()) {
                  return;
                }
                batch.run();
              }
            });
  }

  void closeBooks(DataSource database) throws SQLException {
    try (Lease lease = locker.acquire("books");
        Connection connection = database.getConnection();
        Statement sql = connection.createStatement()) {
      connection.setAutoCommit(false);
      PostgresFence.check(connection, "books", lease.token());
      sql.executeUpdate("update books set closed = true");
      connection.commit();
    }
  }

  int importFor(String tenant, Supplier<Integer> importRows) {
    LockOptions options =
        LockOptions.defaults().withWait(Duration.ofSeconds(5)).withLabel("import");
    return locker.withLock("import:" + tenant, options, lease -> importRows.get());
  }

  String render(Supplier<String> report) {
    LockOptions options = LockOptions.defaults().withPermits(3).withWait(Duration.ofMinutes(1));
    return locker.withLock("renderers", options, lease -> report.get());
  }

  Election lead(Runnable step) {
    return locker
        .election("outbox")
        .task(
            lease -> {
              while (lease.isHeld()) {
                step.run();
                Thread.sleep(100);
              }
            })
        .start();
  }

  CompletableFuture<String> exportWhenFree(Supplier<CompletableFuture<String>> export) {
    return locker
        .acquireAsync("export", LockOptions.defaults().withWait(Duration.ofMinutes(1)))
        .thenCompose(
            lease ->
                CompletableFuture.completedFuture(lease)
                    .thenCompose(held -> export.get())
                    .whenCompleteAsync((result, failure) -> lease.close()));
  }
}
