package dev.soloist.internal.registry;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import dev.soloist.LockStatus;
import dev.soloist.LockStoreException;
import dev.soloist.RunRecord;
import dev.soloist.internal.support.Log;
import dev.soloist.internal.support.StoreCalls;
import dev.soloist.jobs.HistoryEntry;
import dev.soloist.jobs.RegisteredJob;
import dev.soloist.jobs.Replica;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.Settings;
import java.lang.System.Logger.Level;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The operator's side of jobs' records. It needs none of the jobs' code. */
public final class Registry {
  private static final Set<String> ZONES = ZoneId.getAvailableZoneIds();

  private final Records records;
  private final JobRecords jobs;
  private final SharedClock clock;
  private final LockStore store;

  private record Job(
      String name,
      List<Declaration> schedules,
      boolean isOverdue,
      boolean isRetired,
      boolean replicasDisagree,
      int pendingRetries,
      Optional<String> damage)
      implements RegisteredJob {}

  private record ScheduleView(
      String id,
      String description,
      Optional<ZoneId> zone,
      Map<String, String> options,
      Instant since,
      Optional<Instant> nextFiring,
      List<Replica> replicas)
      implements RegisteredJob.Declaration {}

  public Registry(LockStore store, Records records, JobRecords jobs, SharedClock clock) {
    this.records = records;
    this.jobs = jobs;
    this.clock = clock;
    this.store = store;
  }

  public List<Replica> replicas() {
    clock.measure();
    Instant now = clock.now();
    Set<String> seen = new HashSet<>();
    return records
        .scan(Heartbeat.PREFIX)
        .map(Peers::readOrNull)
        .filter(beat -> beat != null && beat.isFreshAt(now) && seen.add(beat.id()))
        .map(Replica.class::cast)
        .sorted(Comparator.comparing(Replica::id))
        .toList();
  }

  private Map<String, Replica> replicasById() {
    return replicas().stream().collect(toMap(Replica::id, replica -> replica));
  }

  public Stream<RegisteredJob> all() {
    Map<String, Replica> live = replicasById();
    Set<String> seen = new HashSet<>();
    return records
        .scan(JobRecord.PREFIX)
        .filter(entry -> seen.add(entry.key()))
        .map(entry -> describe(entry, live));
  }

  public Optional<RegisteredJob> find(String job) {
    return Optional.ofNullable(records.read(JobRecord.PREFIX + job).entry())
        .map(entry -> describe(entry, replicasById()));
  }

  public Stream<HistoryEntry> history(String job) {
    return jobs.history(job, jobs.read(job));
  }

  /** Notes a pause, so that replicas which are down meanwhile do not make up for it. */
  public void notePaused(String job, boolean paused) {
    try {
      clock.measure();
      if (jobs.read(job).schedules().isEmpty()) {
        return;
      }
      jobs.update(job, record -> record.setPaused(paused, clock.now()));
    } catch (LockStoreException e) {
      if (e.isInDoubt()) {
        throw e;
      }
      // Where there are no records, nothing is caught up. Live replicas note a pause themselves.
      Log.LOG.log(Level.DEBUG, "The record of " + Settings.quote(job) + " was not changed", e);
    }
  }

  private RegisteredJob describe(RecordStore.Entry entry, Map<String, Replica> live) {
    String name = entry.key().substring(JobRecord.PREFIX.length());
    try {
      return describe(name, JobRecord.read(entry), live);
    } catch (LockStoreException e) {
      if (e.isInDoubt()) {
        throw e;
      }
      // Fails in turn if the store, and not this job's record, is at fault.
      clock.measure();
      return new Job(name, List.of(), false, false, false, 0, Optional.ofNullable(e.getMessage()));
    }
  }

  private RegisteredJob describe(String name, JobRecord record, Map<String, Replica> live) {
    Instant now = clock.now();
    List<Declared> declared =
        record.schedules().stream().filter(each -> !replicasOf(each, live).isEmpty()).toList();
    boolean disagree =
        declared.stream().map(each -> Set.copyOf(replicasOf(each, live))).distinct().count() > 1;
    Instant longAgo = now.minus(Declarations.RETIRED_AFTER);
    boolean retired =
        declared.isEmpty()
            && !record.schedules().isEmpty()
            && record.schedules().stream().allMatch(each -> each.declaredAt().isBefore(longAgo));
    if (declared.isEmpty()) {
      declared = record.schedules().stream().filter(each -> !each.isSuperseded()).toList();
    }
    Claims claims = new Claims(() -> StoreCalls.call(store, () -> store.inspect(name)));
    boolean overdue = false;
    Stream.Builder<RegisteredJob.Declaration> views = Stream.builder();
    for (Declared each : declared) {
      Optional<Instant> next = nextFiring(each, record, claims, now);
      overdue |=
          !retired
              && next.filter(time -> time.plus(each.lag()).plus(each.startWithin()).isBefore(now))
                  .isPresent()
              && !claims.status().paused();
      views.add(
          new ScheduleView(
              each.id(),
              each.description(),
              each.zone().flatMap(Registry::zone),
              each.options(),
              each.since(),
              next,
              replicasOf(each, live)));
    }
    int retries = record.retries().size();
    return new Job(
        name, views.build().toList(), overdue, retired, disagree, retries, Optional.empty());
  }

  /** A zone that this JVM does not know is left out, and is no damage. */
  private static Optional<ZoneId> zone(String id) {
    return ZONES.contains(id) || id.matches("Z|(UTC|GMT|UT)?([+-]\\d\\d:\\d\\d)?")
        ? Optional.of(ZoneId.of(id))
        : Optional.empty();
  }

  private static List<Replica> replicasOf(Declared declared, Map<String, Replica> live) {
    return declared.declarers().stream()
        .map(declarer -> live.get(declarer.id()))
        .filter(Objects::nonNull)
        .toList();
  }

  /** The claims have the last word, but need not be read for a firing that is yet to come. */
  private static Optional<Instant> nextFiring(
      Declared declared, JobRecord record, Claims claims, Instant now) {
    if (declared.delay().isPresent()) {
      RunRecord last = claims.lastRun(declared.id());
      if (last == null) {
        return Optional.of(declared.since());
      }
      Instant end = requireNonNullElse(last.finishedAt(), last.startedAt());
      return Optional.of(end.plus(declared.delay().get()))
          .filter(due -> !claims.status().isRunning(last));
    }
    List<Pause> pauses = record.pauses();
    return declared.upcoming().stream()
        .filter(firing -> pauses.stream().noneMatch(pause -> pause.covers(firing)))
        .filter(
            firing -> {
              RunRecord last = firing.isAfter(now) ? null : claims.lastRun(declared.id());
              return last == null || firing.isAfter(last.firing());
            })
        .findFirst();
  }

  /** A job's claims, read when they are first needed. */
  private static final class Claims {
    private final Supplier<LockStatus> reader;
    private @Nullable LockStatus status;

    Claims(Supplier<LockStatus> reader) {
      this.reader = reader;
    }

    LockStatus status() {
      if (status == null) {
        status = reader.get();
      }
      return status;
    }

    @Nullable RunRecord lastRun(String schedule) {
      return status().runs().stream()
          .filter(run -> run.schedule().equals(schedule))
          .findAny()
          .orElse(null);
    }
  }
}
