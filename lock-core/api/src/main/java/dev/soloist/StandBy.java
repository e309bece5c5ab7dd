package dev.soloist;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Watches firings that other replicas run, and calls for a rerun when one of them crashes. It only
 * reads: the rerun is an ordinary claim, so the store still picks the one replica that repeats it.
 */
final class StandBy {
  private static final long POLL = Duration.ofMillis(600).toNanos();

  private record Watched(String name, String schedule, Instant firing) {}

  private enum Verdict {
    WAIT,
    RERUN,
    STOP
  }

  private final Engine engine;
  private final Executor worker;
  private final Set<Watched> watched = ConcurrentHashMap.newKeySet();

  /** By job name, the rerun that was called for and has not been asked for yet. */
  private final Map<String, Watched> called = new ConcurrentHashMap<>();

  StandBy(Engine engine) {
    this.engine = engine;
    this.worker = engine.timeline.worker("stand-by", 1);
  }

  /** Does nothing unless the job asks for reruns, and the firing has a nominal time. */
  void watch(String name, Firing firing, OptionValues terms, Runnable rerun) {
    if (terms.maxAttempts() > 1 && firing.time().isPresent()) {
      Watched run = new Watched(name, firing.schedule(), firing.time().get());
      if (watched.add(run)) {
        lookLater(run, terms, rerun);
      }
    }
  }

  /** Returns, once, whether a request for this firing is a rerun that was called for. */
  boolean takeCall(String name, Firing firing) {
    return firing.time().isPresent()
        && called.remove(name, new Watched(name, firing.schedule(), firing.time().get()));
  }

  private void lookLater(Watched run, OptionValues terms, Runnable rerun) {
    long due = engine.timeline.now() + ThreadLocalRandom.current().nextLong(POLL / 2, POLL);
    engine.timeline.at(due, () -> worker.execute(() -> look(run, terms, rerun)));
  }

  private void look(Watched run, OptionValues terms, Runnable rerun) {
    Verdict verdict = engine.isOpen() ? judge(run, terms) : Verdict.STOP;
    if (verdict == Verdict.WAIT) {
      lookLater(run, terms, rerun);
      return;
    }
    watched.remove(run);
    if (verdict == Verdict.RERUN) {
      called.put(run.name(), run);
      Events.shielded("Handing a rerun to the scheduler", rerun);
    }
  }

  private Verdict judge(Watched run, OptionValues terms) {
    LockStatus status;
    try {
      status = StoreCalls.call(engine.store, () -> engine.store.inspect(run.name()));
    } catch (LockStoreException e) {
      Events.LOG.log(Level.DEBUG, "Could not look at " + run, e);
      return Verdict.WAIT;
    }
    Optional<RunRecord> open =
        status.runs().stream()
            .filter(
                last ->
                    last.schedule().equals(run.schedule()) && last.firing().equals(run.firing()))
            .filter(
                last ->
                    last.outcome() == Outcome.UNFINISHED && last.attempt() < terms.maxAttempts())
            .findAny();
    if (open.isEmpty() || status.paused()) {
      return Verdict.STOP;
    }
    boolean full = status.holders().size() >= terms.mode().limit();
    return full || status.isRunning(open.get()) ? Verdict.WAIT : Verdict.RERUN;
  }
}
