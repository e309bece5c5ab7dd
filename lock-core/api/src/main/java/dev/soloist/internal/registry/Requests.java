package dev.soloist.internal.registry;

import static java.util.stream.Collectors.joining;

import dev.soloist.LockStatus;
import dev.soloist.LockStoreException;
import dev.soloist.Owner;
import dev.soloist.RunRecord;
import dev.soloist.jobs.JobRequest;
import dev.soloist.jobs.JobRequest.Kind;
import dev.soloist.jobs.RegisteredJob;
import dev.soloist.jobs.RequestOptions;
import dev.soloist.spi.Settings;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The operator's side of requests: checks one, stores it, and tells the replicas. */
public final class Requests {
  private static final int MAX_OPEN = 10;

  private final Registry registry;
  private final Records records;
  private final JobRecords jobs;
  private final SharedClock clock;
  private final Owner self;
  private final Consumer<String> tellOwnReplica;

  public Requests(
      Registry registry,
      Records records,
      JobRecords jobs,
      SharedClock clock,
      Owner self,
      Consumer<String> tellOwnReplica) {
    this.registry = registry;
    this.records = records;
    this.jobs = jobs;
    this.clock = clock;
    this.self = self;
    this.tellOwnReplica = tellOwnReplica;
  }

  public JobRequest trigger(String name, RequestOptions options) {
    RegisteredJob job = runnable(name, options);
    Instant now = exact(clock.now());
    return submit(name, Kind.TRIGGER, schedulesOf(job, options).get(0), now, now, options);
  }

  public JobRequest rerun(String name, Instant time, RequestOptions options) {
    RegisteredJob job = runnable(name, options);
    Instant firing = past(time);
    JobRecord record = jobs.read(name);
    List<String> all = schedulesOf(job, options);
    List<String> recorded =
        all.stream().filter(id -> pastOf(job, record, id).isRecorded(firing)).toList();
    String schedule = onlyOne(job, recorded.isEmpty() ? all : recorded);
    // Of any other time, only a replica knows whether it was a firing.
    if (!recorded.isEmpty() && !options.isDryRun()) {
      StoredRequest.Step step = pastOf(job, record, schedule).stepFor(firing, options.isForced());
      if (step.state().isLeftOut()) {
        throw new IllegalStateException(PastFirings.whyLeftOut(step));
      }
    }
    return submit(name, Kind.RERUN, schedule, firing, firing, options);
  }

  public JobRequest backfill(String name, Instant from, Instant to, RequestOptions options) {
    if (from.isAfter(to)) {
      throw new IllegalArgumentException("The range ends at " + to + ", before its start " + from);
    }
    RegisteredJob job = runnable(name, options);
    if (job.replicasDisagree()) {
      throw new IllegalStateException(
          "Replicas disagree on the schedule of job %s. Backfill it when the deploy is over."
              .formatted(Settings.quote(name)));
    }
    Instant start = past(from);
    Instant now = clock.now();
    String schedule = onlyOne(job, schedulesOf(job, options));
    return submit(name, Kind.BACKFILL, schedule, start, exact(to.isAfter(now) ? now : to), options);
  }

  private static Instant exact(Instant time) {
    return time.truncatedTo(ChronoUnit.MILLIS);
  }

  private Instant past(Instant time) {
    if (time.isAfter(clock.now()) || time.isBefore(Instant.EPOCH)) {
      throw new IllegalArgumentException(
          "%s is %s. Only past firings can be asked for."
              .formatted(time, time.isBefore(Instant.EPOCH) ? "before 1970" : "still to come"));
    }
    return exact(time);
  }

  private RegisteredJob runnable(String name, RequestOptions options) {
    RegisteredJob job = registry.require(name);
    String quoted = Settings.quote(name);
    if (job.damage().isPresent()) {
      throw LockStoreException.refused(job.damage().get(), null);
    }
    if (liveSchedules(job).isEmpty()) {
      throw new IllegalStateException(
          "No live replica declares job %s, so nothing could run it. Start one that schedules it."
              .formatted(quoted));
    }
    if (job.status().paused() && !options.isDryRun()) {
      throw new IllegalStateException("Job " + quoted + " is paused. Resume it first.");
    }
    return job;
  }

  private static List<String> liveSchedules(RegisteredJob job) {
    return job.schedules().stream()
        .filter(schedule -> !schedule.replicas().isEmpty())
        .map(RegisteredJob.Declaration::id)
        .distinct()
        .toList();
  }

  private static List<String> schedulesOf(RegisteredJob job, RequestOptions options) {
    List<String> live = liveSchedules(job);
    String picked = options.schedule().orElse(null);
    if (picked != null && !live.contains(picked)) {
      throw new IllegalArgumentException(
          "Job %s has no schedule with the id %s. It has %s."
              .formatted(Settings.quote(job.name()), Settings.quote(picked), quoted(live)));
    }
    return picked == null ? live : List.of(picked);
  }

  private static String onlyOne(RegisteredJob job, List<String> schedules) {
    if (schedules.size() > 1) {
      throw new IllegalArgumentException(
          "Job %s has several schedules. Pick one by its id: %s."
              .formatted(Settings.quote(job.name()), quoted(schedules)));
    }
    return schedules.get(0);
  }

  private static String quoted(List<String> ids) {
    return ids.stream().map(Settings::quote).collect(joining(", "));
  }

  private PastFirings pastOf(RegisteredJob job, JobRecord record, String schedule) {
    Declared declared =
        record.schedules().stream()
            .filter(each -> each.id().equals(schedule))
            .min(Comparator.comparing(Declared::isSuperseded))
            .orElseThrow(() -> new IllegalStateException("The job has just changed. Try again."));
    LockStatus status = job.status();
    RunRecord claim = JobSummary.lastRun(status, schedule);
    return jobs.past(
        job.name(), record, declared, claim, claim != null && status.isRunning(claim), clock.now());
  }

  private JobRequest submit(
      String job, Kind kind, String schedule, Instant from, Instant to, RequestOptions options) {
    String id = UUID.randomUUID().toString().substring(0, 8);
    Instant now = clock.now();
    RequestOptions signed =
        options.withRequester(
            options
                .requester()
                .orElseGet(() -> System.getProperty("user.name") + "@" + self.host()));
    AtomicReference<@Nullable String> refusal = new AtomicReference<>();
    try {
      jobs.update(
          job,
          record -> {
            StoredRequest request = StoredRequest.of(id, kind, schedule, from, to, signed, now);
            refusal.set(whyNoRoom(record, request, now));
            if (refusal.get() == null) {
              record.add(request, now);
            }
          });
      if (refusal.get() != null) {
        throw new IllegalStateException("Job " + Settings.quote(job) + " " + refusal.get());
      }
      tellOwnReplica.accept(job);
      announce(job, id);
    } catch (LockStoreException e) {
      throw e.isInDoubt() ? mayStillRun(id, e) : e;
    }
    return StoredRequest.of(id, kind, schedule, from, to, signed, now).view(now);
  }

  private void announce(String job, String id) {
    try {
      Inbox.announce(records, job);
    } catch (LockStoreException e) {
      throw e.isInDoubt() ? e : mayStillRun(id, e);
    }
  }

  private static LockStoreException mayStillRun(String id, LockStoreException cause) {
    return new LockStoreException(
        "Request %s may have been stored, and may run. Look at the job's history before you ask again. %s"
            .formatted(id, cause.getMessage()),
        cause);
  }

  private static @Nullable String whyNoRoom(JobRecord record, StoredRequest fresh, Instant now) {
    List<StoredRequest> open =
        record.requests().stream().filter(each -> each.isOpen() && !each.isExpiredAt(now)).toList();
    if (open.size() >= MAX_OPEN) {
      return "has " + MAX_OPEN + " open requests. Wait for them, or cancel some.";
    }
    return open.stream()
        .filter(each -> isBackfill(each) && isBackfill(fresh))
        .findAny()
        .map(each -> "has an open backfill, request " + each.id() + ". Wait for it, or cancel it.")
        .orElse(null);
  }

  private static boolean isBackfill(StoredRequest request) {
    return request.kind() == Kind.BACKFILL && !request.isDryRun();
  }

  public Optional<JobRequest> find(String job, String id) {
    clock.measureUnlessFresh();
    return jobs.read(job).request(id).map(request -> request.view(clock.now()));
  }

  public boolean cancel(String job, String id) {
    clock.measureUnlessFresh();
    AtomicBoolean cancelled = new AtomicBoolean();
    jobs.update(
        job,
        record -> {
          Instant now = clock.now();
          Optional<StoredRequest> open =
              record.request(id).filter(each -> !each.view(now).state().isOver());
          open.ifPresent(
              each -> each.end(JobRequest.State.CANCELLED, "An operator cancelled it.", now));
          cancelled.set(open.isPresent());
        });
    return cancelled.get();
  }
}
