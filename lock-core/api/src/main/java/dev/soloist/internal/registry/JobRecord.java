package dev.soloist.internal.registry;

import dev.soloist.LockStatus;
import dev.soloist.Outcome;
import dev.soloist.RunRecord;
import dev.soloist.jobs.HistoryEntry;
import dev.soloist.jobs.JobRequest;
import dev.soloist.jobs.Schedule;
import dev.soloist.spi.RecordStore;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A job's record: its schedules, pauses, pending retries, requests and newest history. One thread
 * loads it, changes it and writes it back. A change may be made again after a lost reply, so each
 * is safe to repeat.
 */
public final class JobRecord {
  static final String PREFIX = "jobs/";
  private static final int MAX_PAUSES = 20;
  private static final int MAX_HANDLED = 32;
  private static final int MAX_ENDED_REQUESTS = 10;
  private static final Duration REQUESTS_KEPT_FOR = Duration.ofDays(7);

  final Document document;
  private final List<Runnable> afterWrite = new ArrayList<>();

  private JobRecord(Document document) {
    this.document = document;
    schedules().forEach(Declared::check);
    var unused = List.of(pauses(), retries(), entries(), nextPage(), forgottenAtToken());
    requests().forEach(request -> request.view(Instant.EPOCH));
  }

  static JobRecord read(RecordStore.@Nullable Entry entry) {
    return Document.read(entry, JobRecord::new);
  }

  /** Registers an action to run once the change is stored. */
  public void afterWrite(Runnable action) {
    afterWrite.add(action);
  }

  List<Runnable> takeActions() {
    List<Runnable> taken = List.copyOf(afterWrite);
    afterWrite.clear();
    return taken;
  }

  List<Declared> schedules() {
    return document.all(Declared.KIND).stream().map(Declared::new).toList();
  }

  public Optional<Declared> find(Schedule schedule) {
    return schedules().stream().filter(declared -> declared.is(schedule)).findAny();
  }

  public List<Pause> pauses() {
    return document.all(Pause.KIND).stream().map(Pause::read).toList();
  }

  public boolean isPaused() {
    List<Pause> pauses = pauses();
    return !pauses.isEmpty() && pauses.get(pauses.size() - 1).lasts();
  }

  /** Notes that a pause has begun or ended, unless that is known. */
  public void setPaused(boolean paused, Instant at) {
    List<Block> pauses = document.all(Pause.KIND);
    Block last = pauses.isEmpty() ? null : pauses.get(pauses.size() - 1);
    if (last != null && Pause.read(last).lasts()) {
      last.set("until", paused ? null : Collections.max(List.of(at, Pause.read(last).from())));
    } else if (paused) {
      document.blocks.add(new Block(Pause.KIND, at));
      if (pauses.size() >= MAX_PAUSES) {
        document.blocks.remove(pauses.get(0));
      }
    }
  }

  public List<PendingRetry> retries() {
    return document.all(PendingRetry.KIND).stream().map(PendingRetry::read).toList();
  }

  public void addRetry(PendingRetry retry) {
    document.blocks.add(retry.writeTo(new Block(PendingRetry.KIND, retry.schedule())));
  }

  /** Replaces or removes a retry, and returns whether it was still there as it was seen. */
  public boolean replaceRetry(PendingRetry seen, @Nullable PendingRetry next) {
    for (Block block : document.all(PendingRetry.KIND)) {
      if (PendingRetry.read(block).equals(seen)) {
        if (next == null) {
          document.blocks.remove(block);
        } else {
          next.writeTo(block);
        }
        return true;
      }
    }
    return false;
  }

  /** Returns the requests, oldest first. */
  public List<StoredRequest> requests() {
    return document.all(StoredRequest.KIND).stream()
        .map(StoredRequest::new)
        .filter(StoredRequest::isOfKnownKind)
        .toList();
  }

  public Optional<StoredRequest> request(String id) {
    return requests().stream().filter(request -> request.id().equals(id)).findAny();
  }

  void add(StoredRequest request, Instant now) {
    if (request(request.id()).isEmpty()) {
      requests().stream().filter(old -> old.isExpiredAt(now)).forEach(old -> old.expire(now));
      dropOldRequests(now);
      document.blocks.add(request.block);
    }
  }

  /** Every run rewrites this record, so ended requests are bounded in number, size and age. */
  public void dropOldRequests(Instant now) {
    List<StoredRequest> newestFirst =
        requests().stream()
            .filter(request -> !request.isOpen() && request.taker().isEmpty())
            .sorted(Comparator.comparing(StoredRequest::movedAt).reversed())
            .toList();
    int count = 0;
    int steps = 0;
    for (StoredRequest request : newestFirst) {
      steps += request.steps().size();
      Duration keptFor = request.isDryRun() ? StoredRequest.PATIENCE : REQUESTS_KEPT_FOR;
      if (++count > MAX_ENDED_REQUESTS
          || steps > 3 * StoredRequest.MAX_FIRINGS
          || now.isAfter(request.movedAt().plus(keptFor))) {
        document.blocks.remove(request.block);
      }
    }
  }

  /** Retires the job, until it is declared or runs again. */
  void forget(LockStatus status, Instant now) {
    document.blocks.removeIf(block -> block.is(Declared.KIND) || block.is(PendingRetry.KIND));
    requests().forEach(each -> each.end(JobRequest.State.CANCELLED, "The job was forgotten.", now));
    document.head.set("forgotten-at-token", lastToken(status));
  }

  boolean isForgotten(LockStatus status) {
    return forgottenAtToken().filter(token -> token >= lastToken(status)).isPresent();
  }

  private Optional<Long> forgottenAtToken() {
    return document.head.find("forgotten-at-token", Long::parseLong);
  }

  private static long lastToken(LockStatus status) {
    return status.lastRun().map(RunRecord::token).orElse(0L);
  }

  /** Returns the results of the newest entries, also of those that have moved to a page. */
  List<HistoryEntry.Result> recentResults() {
    return History.recentResults(document.head, entryBlocks());
  }

  /** Returns whether some replica has acted on this end of a run. */
  public boolean isHandled(AttemptEntry run) {
    return document.head.words("handled", word -> word).contains(mark(run));
  }

  /** Returns true for the first of the replicas that see a run fail or crash. */
  public boolean handle(AttemptEntry run) {
    return handle(mark(run));
  }

  /** Keeps an attempt that was taken for a crash from being retried as well, should it throw. */
  public void handleRepeated(String schedule, Instant firing, int attempt) {
    handle(mark(schedule, firing, attempt));
  }

  private boolean handle(String mark) {
    List<String> marks = document.head.words("handled", word -> word);
    if (marks.contains(mark)) {
      return false;
    }
    marks.add(mark);
    document.head.setWords(
        "handled", marks.subList(Math.max(0, marks.size() - MAX_HANDLED), marks.size()));
    return true;
  }

  private static String mark(AttemptEntry run) {
    if (run.outcome() == Outcome.UNFINISHED) {
      return "unfinished:" + run.token();
    }
    return run.firing()
        .map(firing -> mark(run.schedule(), firing, run.attempt()))
        .orElse("threw:" + run.token());
  }

  private static String mark(String schedule, Instant firing, int attempt) {
    return "threw:%x:%s:%s".formatted(schedule.hashCode(), firing.toEpochMilli(), attempt);
  }

  /** Returns the newest part of the history, oldest first. */
  public List<HistoryEntry> entries() {
    return entryBlocks().stream().map(History::entry).toList();
  }

  List<Block> entryBlocks() {
    return document.blocks.stream().filter(History::isEntry).toList();
  }

  /** Returns the number of the history page that the oldest entries here will go to. */
  long nextPage() {
    return document.head.find("next-page", Long::parseLong).orElse(0L);
  }

  /**
   * Adds an attempt, or updates its entry.
   *
   * @param firstHand false if it is known only from its claim, and must not replace a fuller entry
   */
  public void put(AttemptEntry run, boolean firstHand) {
    for (Block block : document.all(AttemptEntry.KIND)) {
      AttemptEntry old = AttemptEntry.read(block);
      if (old.token() == run.token()) {
        if (run.endedAt().isPresent() && (firstHand || old.endedAt().isEmpty())) {
          run.writeTo(block);
        }
        return;
      }
      if (old.supersedes(run)) {
        return;
      }
      if (run.supersedes(old)) {
        document.blocks.remove(block);
      }
    }
    document.blocks.add(run.writeTo(new Block(AttemptEntry.KIND, run.schedule())));
    if (!run.isExtra()) {
      run.firing().ifPresent(firing -> cover(run.schedule(), firing, firing));
    }
  }

  private Stream<Coverage> coverageOf(String schedule) {
    return schedules().stream().filter(each -> each.id().equals(schedule)).map(Declared::coverage);
  }

  private void cover(String schedule, Instant first, Instant last) {
    coverageOf(schedule).forEach(coverage -> coverage.add(first, last));
  }

  /** Removes the entry of a run that turned out not to start. */
  public void removeAttempt(AttemptEntry run) {
    boolean removed =
        document.blocks.removeIf(
            block ->
                block.is(AttemptEntry.KIND) && AttemptEntry.read(block).token() == run.token());
    Instant firing = run.firing().orElse(null);
    if (removed
        && firing != null
        && run.attempt() == 1
        && !run.isExtra()
        && entries().stream().noneMatch(entry -> History.covers(entry, firing))) {
      coverageOf(run.schedule()).forEach(coverage -> coverage.remove(firing));
    }
  }

  public void add(MissedEntry missed) {
    document.blocks.add(missed.writeTo(new Block(MissedEntry.KIND, missed.schedule())));
    cover(missed.schedule(), missed.first(), missed.last());
  }

  /** Replaces a stretch with others, or with none. */
  public void replace(MissedEntry old, List<MissedEntry> parts) {
    for (Block block : document.all(MissedEntry.KIND)) {
      if (MissedEntry.read(block).equals(old)) {
        int at = document.blocks.indexOf(block);
        document.blocks.remove(at);
        for (MissedEntry part : parts) {
          document.blocks.add(at++, part.writeTo(Block.parse(block.toString().stripTrailing())));
          cover(part.schedule(), part.first(), part.last());
        }
      }
    }
  }
}
