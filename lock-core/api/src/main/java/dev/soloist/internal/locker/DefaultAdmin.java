package dev.soloist.internal.locker;

import dev.soloist.Finding;
import dev.soloist.LockAdmin;
import dev.soloist.LockMode;
import dev.soloist.LockStatus;
import dev.soloist.LockStoreException;
import dev.soloist.internal.acquire.Acquirer;
import dev.soloist.internal.acquire.Answer;
import dev.soloist.internal.acquire.Purpose;
import dev.soloist.internal.options.LockSettings;
import dev.soloist.internal.registry.Registry;
import dev.soloist.internal.registry.Requests;
import dev.soloist.internal.registry.Statuses;
import dev.soloist.internal.schedule.Registrations;
import dev.soloist.internal.support.Log;
import dev.soloist.internal.support.StoreCalls;
import dev.soloist.internal.time.Timeline;
import dev.soloist.jobs.HistoryEntry;
import dev.soloist.jobs.JobRequest;
import dev.soloist.jobs.RegisteredJob;
import dev.soloist.jobs.Replica;
import dev.soloist.jobs.RequestOptions;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.Settings;
import java.lang.System.Logger.Level;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Checks names, and adds the checks that apply to every store. */
final class DefaultAdmin implements LockAdmin {
  private static final int PINGS = 5;
  private static final Duration SLOW_ROUND_TRIP = Duration.ofMillis(250);
  private static final Duration NOTABLE_OFFSET = Duration.ofSeconds(5);

  private static final String PROBE = "soloist:probe";
  private static final LockSettings PROBE_OPTIONS = LockSettings.NONE.withMode(LockMode.SHARED);

  private final LockStore store;
  private final Statuses statuses;
  private final Clock clock;
  private final Timeline timeline;
  private final Acquirer acquirer;
  private final Registry registry;
  private final Requests requests;
  private final Registrations registrations;

  DefaultAdmin(
      LockStore store,
      Clock clock,
      Timeline timeline,
      Acquirer acquirer,
      Registry registry,
      Requests requests,
      Registrations registrations) {
    this.registry = registry;
    this.requests = requests;
    this.registrations = registrations;
    this.store = store;
    this.statuses = new Statuses(store);
    this.clock = clock;
    this.timeline = timeline;
    this.acquirer = acquirer;
  }

  @Override
  public LockStatus inspect(String name) {
    return statuses.of(Settings.name("name", name));
  }

  @Override
  public Stream<LockStatus> locks() {
    return statuses.all(status -> !status.holders().isEmpty());
  }

  @Override
  public Stream<LockStatus> jobs() {
    return statuses.all(LockStatus::isJob);
  }

  @Override
  public Stream<RegisteredJob> registry() {
    return registry.all();
  }

  @Override
  public Optional<RegisteredJob> registered(String job) {
    return registry.find(Settings.name("job name", job));
  }

  @Override
  public Stream<HistoryEntry> history(String job) {
    return registry.history(Settings.name("job name", job));
  }

  @Override
  public List<Replica> replicas() {
    return registry.replicas();
  }

  @Override
  public RegisteredJob job(String job) {
    return registry.require(Settings.name("job name", job));
  }

  @Override
  public JobRequest trigger(String job, RequestOptions options) {
    return logged(job, requests.trigger(Settings.name("job name", job), options));
  }

  @Override
  public JobRequest rerun(String job, Instant firing, RequestOptions options) {
    return logged(job, requests.rerun(Settings.name("job name", job), firing, options));
  }

  @Override
  public JobRequest backfill(String job, Instant from, Instant to, RequestOptions options) {
    return logged(job, requests.backfill(Settings.name("job name", job), from, to, options));
  }

  private static JobRequest logged(String job, JobRequest request) {
    Log.LOG.log(
        request.isDryRun() ? Level.DEBUG : Level.INFO,
        "Job %s has request %s of %s: %s"
            .formatted(Settings.quote(job), request.id(), request.requester(), request.kind()));
    return request;
  }

  @Override
  public Optional<JobRequest> request(String job, String id) {
    return requests.find(Settings.name("job name", job), id);
  }

  @Override
  public boolean cancel(String job, String id) {
    return requests.cancel(Settings.name("job name", job), id);
  }

  @Override
  public boolean forget(String job) {
    return registry.forget(Settings.name("job name", job), registrations.idUnlessRegistered(job));
  }

  @Override
  public void pause(String job) {
    change("paused", job, () -> store.setPaused(job, true));
    registry.notePaused(job, true);
  }

  @Override
  public void resume(String job) {
    change("resumed", job, () -> store.setPaused(job, false));
    registry.notePaused(job, false);
  }

  @Override
  public void reset(String job) {
    change("reset", job, () -> store.reset(job));
  }

  private void change(String verb, String job, Runnable step) {
    Settings.name("job name", job);
    StoreCalls.run(store, step);
    Log.LOG.log(Level.INFO, "Job " + Settings.quote(job) + " was " + verb);
  }

  @Override
  public int forceRelease(String name) {
    Settings.name("name", name);
    int holders = StoreCalls.call(store, () -> store.evict(name));
    Log.LOG.log(
        Level.INFO, "Lock " + Settings.quote(name) + " was released by force; holders: " + holders);
    return holders;
  }

  @Override
  public int sweep() {
    return StoreCalls.call(store, store::sweep);
  }

  @Override
  public Optional<Instant> ping() {
    return StoreCalls.call(store, store::ping);
  }

  @Override
  public void probe() {
    Answer answer = acquirer.acquireSilently(PROBE, PROBE_OPTIONS, null, null, Purpose.LEASE);
    if (!(answer instanceof Answer.Got got)) {
      throw LockStoreException.refused(
          answer instanceof Answer.Closed
              ? "No lock can be taken: the locker is closed"
              : "The lock " + PROBE + " is Soloist's own, but is held exclusively",
          null);
    }
    got.lease().close();
  }

  @Override
  public List<Finding> diagnose() {
    List<Finding> findings = new ArrayList<>();
    try {
      ping();
      findings.add(new Finding("reachability", Finding.Severity.OK, describe() + " answers"));
      measure(findings);
      findings.addAll(StoreCalls.call(store, store::diagnose));
    } catch (LockStoreException e) {
      String check = findings.isEmpty() ? "reachability" : "store";
      findings.add(new Finding(check, Finding.Severity.ERROR, String.valueOf(e.getMessage())));
    }
    return List.copyOf(findings);
  }

  /** The quickest round trip gives the tightest bound on the clock's offset. */
  private void measure(List<Finding> findings) {
    Duration quickest = Settings.FOREVER;
    Optional<Duration> offset = Optional.empty();
    for (int i = 0; i < PINGS; i++) {
      Instant sentAt = clock.instant();
      long start = timeline.now();
      Optional<Instant> storeTime = ping();
      Duration took = Duration.ofNanos(timeline.now() - start);
      if (took.compareTo(quickest) < 0) {
        quickest = took;
        offset = storeTime.map(time -> Duration.between(sentAt.plus(took.dividedBy(2)), time));
      }
    }
    findings.add(
        judge(
            "round trip",
            quickest,
            SLOW_ROUND_TRIP,
            String.format(Locale.ROOT, "%.2f ms", quickest.toNanos() / 1e6),
            "keep leases many times longer than that"));
    findings.add(
        offset
            .map(
                ahead ->
                    judge(
                        "clock offset",
                        ahead.abs(),
                        NOTABLE_OFFSET,
                        String.format(
                            Locale.ROOT,
                            "the store's clock is %+d ms from this host's",
                            ahead.toMillis()),
                        "leases are safe, but firings are refused past the skew limit: synchronise the clocks"))
            .orElse(new Finding("clock offset", Finding.Severity.OK, "this store has no clock")));
  }

  private static Finding judge(
      String check, Duration value, Duration limit, String detail, String advice) {
    return value.compareTo(limit) <= 0
        ? new Finding(check, Finding.Severity.OK, detail)
        : new Finding(check, Finding.Severity.WARNING, detail + "; " + advice);
  }

  @Override
  public String describe() {
    return store.toString();
  }
}
