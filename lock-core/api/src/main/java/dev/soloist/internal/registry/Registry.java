package dev.soloist.internal.registry;

import static java.util.stream.Collectors.toMap;

import dev.soloist.LockStatus;
import dev.soloist.LockStoreException;
import dev.soloist.internal.acquire.Purpose;
import dev.soloist.internal.support.Log;
import dev.soloist.internal.support.SimilarNames;
import dev.soloist.jobs.HistoryEntry;
import dev.soloist.jobs.RegisteredJob;
import dev.soloist.jobs.Replica;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.Settings;
import java.lang.System.Logger.Level;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The operator's side of jobs' records. It needs none of the jobs' code. */
public final class Registry {
  private final Statuses statuses;
  private final Records records;
  private final JobRecords jobs;
  private final SharedClock clock;

  public Registry(LockStore store, Records records, JobRecords jobs, SharedClock clock) {
    this.statuses = new Statuses(store);
    this.records = records;
    this.jobs = jobs;
    this.clock = clock;
  }

  /** A store without records still has claims to show. */
  private <T> T unlessMissing(Supplier<T> read, T otherwise) {
    try {
      return read.get();
    } catch (LockStoreException e) {
      if (records.seemMissing()) {
        return otherwise;
      }
      throw e;
    }
  }

  private Stream<RecordStore.Entry> scan(String prefix) {
    Set<String> seen = new HashSet<>();
    return unlessMissing(() -> records.scan(prefix), Stream.<RecordStore.Entry>empty())
        .filter(entry -> seen.add(entry.key()));
  }

  public List<Replica> replicas() {
    clock.measure();
    Instant now = clock.now();
    return scan(Heartbeat.PREFIX)
        .map(Peers::readOrNull)
        .filter(beat -> beat != null && beat.isFreshAt(now))
        .map(Replica.class::cast)
        .sorted(Comparator.comparing(Replica::id))
        .toList();
  }

  private Map<String, Replica> replicasById() {
    return replicas().stream().collect(toMap(Replica::id, replica -> replica));
  }

  public Stream<RegisteredJob> all() {
    Map<String, Replica> live = replicasById();
    Instant now = clock.now();
    Map<String, LockStatus> claims = new HashMap<>();
    statuses.all(Registry::isOfAJob).forEach(status -> claims.put(status.name(), status));
    Stream<RegisteredJob> recorded =
        scan(JobRecord.PREFIX)
            .map(
                entry -> {
                  String name = entry.key().substring(JobRecord.PREFIX.length());
                  LockStatus status = claims.remove(name);
                  return describe(
                      status != null ? status : new LockStatus(name, List.of(), List.of(), false),
                      entry,
                      live,
                      now);
                });
    Supplier<Stream<RegisteredJob>> others =
        () -> claims.values().stream().map(status -> describe(status, null, live, now));
    return Stream.concat(recorded, Stream.of(others).flatMap(Supplier::get));
  }

  /** A job that is triggered before its first firing has a holder, but no claim. */
  private static boolean isOfAJob(LockStatus status) {
    return status.isJob() || status.holders().stream().anyMatch(one -> Purpose.isExtra(one.id()));
  }

  public Optional<RegisteredJob> find(String job) {
    Map<String, Replica> live = replicasById();
    Instant now = clock.now();
    LockStatus status = statuses.of(job);
    Optional<RecordStore.Entry> entry =
        unlessMissing(
            () -> Optional.ofNullable(records.read(JobRecord.PREFIX + job).entry()),
            Optional.empty());
    return entry.isEmpty() && !status.isJob()
        ? Optional.empty()
        : Optional.of(describe(status, entry.orElse(null), live, now));
  }

  public RegisteredJob require(String job) {
    return find(job)
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "No job is called %s. %s"
                        .formatted(
                            Settings.quote(job),
                            SimilarNames.suggest(job, all().map(RegisteredJob::name))
                                .orElse("Check the name, and the store's URL and namespace."))));
  }

  private static RegisteredJob describe(
      LockStatus status,
      RecordStore.@Nullable Entry entry,
      Map<String, Replica> live,
      Instant now) {
    try {
      return JobSummary.of(status, JobRecord.read(entry), live, now);
    } catch (LockStoreException e) {
      return JobSummary.damaged(status, String.valueOf(e.getMessage()));
    }
  }

  public Stream<HistoryEntry> history(String job) {
    return jobs.history(job, jobs.read(job));
  }

  /**
   * Retires a job, unless a live replica declares it.
   *
   * @param leaving the id of this replica, if it no longer has the job
   */
  public boolean forget(String job, @Nullable String leaving) {
    LockStatus status = require(job).status();
    Map<String, Replica> live = replicasById();
    Instant listedAt = clock.now();
    AtomicBoolean retired = new AtomicBoolean();
    jobs.update(
        job,
        record -> {
          for (Declared each : record.schedules()) {
            each.changeDeclarers(
                all -> all.stream().filter(one -> !one.id().equals(leaving)).toList());
          }
          retired.set(
              record.schedules().stream()
                  .noneMatch(
                      each ->
                          each.isDeclaredBy(
                              (id, at) -> live.containsKey(id) || at.isAfter(listedAt))));
          if (retired.get()) {
            record.forget(status, clock.now());
          }
        });
    return retired.get();
  }

  /** Notes a pause, so that replicas which are down meanwhile do not make up for it. */
  public void notePaused(String job, boolean paused) {
    try {
      clock.measure();
      if (jobs.read(job).schedules().isEmpty()) {
        return;
      }
      jobs.update(job, record -> record.setPaused(paused, clock.boundOfPause(paused, clock.now())));
    } catch (LockStoreException e) {
      if (e.isInDoubt() || !records.missing.answers()) {
        throw new LockStoreException(
            "Job %s is %s, but the time of that was not recorded. Try again. %s"
                .formatted(Settings.quote(job), paused ? "paused" : "resumed", e.getMessage()),
            e);
      }
      // Where there are no records, nothing is caught up. Live replicas note a pause themselves.
      Log.LOG.log(Level.DEBUG, "The record of " + Settings.quote(job) + " was not changed", e);
    }
  }
}
