package dev.soloist.spi;

import dev.soloist.LockStatus;
import dev.soloist.LockStoreException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;

/** A store that keeps one {@link Ledger} per name, and changes it under a mutex. */
public abstract class LedgerStore implements LockStore {

  /** For subclasses. */
  protected LedgerStore() {}

  /**
   * Runs one step on a name's ledger, apart from all other steps on that name in any process: loads
   * the ledger, {@linkplain Ledger#expire expires} it, applies the step with the store's time, and
   * saves it if it changed.
   */
  protected abstract <T> T update(String name, BiFunction<Ledger, Instant, T> step);

  /** Finds a token, and {@linkplain Ledger#grant grants} a request that has no refusal. */
  protected abstract AcquireResult grant(Ledger ledger, AcquireRequest request, Instant now);

  @Override
  public AcquireResult acquire(AcquireRequest request) {
    return update(
        request.name(),
        (ledger, now) -> ledger.refusal(request, now).orElseGet(() -> grant(ledger, request, now)));
  }

  @Override
  public RenewResult renew(List<Renewal> batch) {
    Map<String, Duration> validFor = new HashMap<>();
    Set<String> gone = new HashSet<>();
    LockStoreException failure = null;
    for (Renewal renewal : batch) {
      try {
        update(renewal.name(), (ledger, now) -> ledger.renew(renewal, now))
            .ifPresentOrElse(
                valid -> validFor.put(renewal.holderId(), valid),
                () -> gone.add(renewal.holderId()));
      } catch (LockStoreException e) {
        // One damaged record must not cost the rest of the batch their leases.
        failure = e;
      }
    }
    if (failure != null && validFor.isEmpty() && gone.isEmpty()) {
      throw failure;
    }
    return new RenewResult(validFor, gone);
  }

  @Override
  public boolean release(Release release) {
    return update(release.name(), (ledger, now) -> ledger.release(release, now));
  }

  @Override
  public LockStatus inspect(String name) {
    return update(name, (ledger, now) -> ledger.status());
  }

  @Override
  public void setPaused(String name, boolean paused) {
    updateJob(name, job -> job.setPaused(paused));
  }

  @Override
  public int evict(String name) {
    return update(name, Ledger::evict);
  }

  @Override
  public void reset(String name) {
    updateJob(name, JobLedger::reset);
  }

  @Override
  public boolean correctFutureTimes(String name) {
    return update(name, Ledger::correctFutureTimes);
  }

  private void updateJob(String name, Consumer<JobLedger> step) {
    update(
        name,
        (ledger, now) -> {
          step.accept(ledger.job());
          return ledger;
        });
  }
}
