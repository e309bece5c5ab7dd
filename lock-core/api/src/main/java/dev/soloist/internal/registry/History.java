package dev.soloist.internal.registry;

import dev.soloist.LockStoreException;
import dev.soloist.Outcome;
import dev.soloist.internal.support.Log;
import dev.soloist.jobs.HistoryEntry;
import dev.soloist.spi.RecordStore;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * A job's older history, in a ring of pages, so that a run rewrites only the job's small record.
 * The failures on a page that is overwritten move to a record of their own.
 */
final class History {
  private static final int PAGE_SIZE = 10;
  private static final int PAGES = 10;
  private static final int MAX_FAILURES = 20;

  /** The newest entries stay in the job's record, where they can still be changed. */
  private static final int KEPT_BACK = 2;

  private final Records records;

  History(Records records) {
    this.records = records;
  }

  private static String pageKey(String job, long page) {
    return "history/" + page % PAGES + "/" + job;
  }

  private static String failuresKey(String job) {
    return "history/failures/" + job;
  }

  static boolean isEntry(Block block) {
    return block.is(AttemptEntry.KIND) || block.is(MissedEntry.KIND);
  }

  static HistoryEntry entry(Block block) {
    return block.is(AttemptEntry.KIND) ? AttemptEntry.read(block) : MissedEntry.read(block);
  }

  private static boolean isFailure(HistoryEntry entry) {
    return entry instanceof AttemptEntry run
        ? run.outcome() != Outcome.SUCCEEDED
        : ((MissedEntry) entry).cause() != HistoryEntry.Cause.PAUSED;
  }

  /** A later entry of the same identity replaces an earlier one. */
  private static Object identity(HistoryEntry entry) {
    return entry instanceof AttemptEntry run ? run.token() : entry;
  }

  /**
   * Moves full pages out of a record that has just been read. Before any change to it, so that all
   * replicas that read this version write the same pages, whichever of them wins.
   */
  void moveFullPages(String job, JobRecord record) {
    while (record.entryBlocks().size() >= PAGE_SIZE + KEPT_BACK) {
      List<Block> oldest = record.entryBlocks().subList(0, PAGE_SIZE);
      long number = record.nextPage();
      records.replace(pageKey(job, number), old -> page(job, number, oldest, readLeniently(old)));
      record.document.blocks.removeAll(oldest);
      record.document.head.set("next-page", number + 1);
    }
  }

  private String page(String job, long number, List<Block> entries, Document old) {
    long oldNumber = old.head.find("page", Long::parseLong).orElse(-1L);
    if (oldNumber == number + PAGES) {
      // This writer stalled for a whole round of the ring, and its write of the record will fail.
      return old.toString();
    }
    if (oldNumber != number) {
      keepFailures(job, old.blocks);
    }
    Document page = Document.empty();
    page.head.set("page", number);
    page.blocks.addAll(entries);
    return page.toString();
  }

  private void keepFailures(String job, List<Block> dropped) {
    List<Block> failures =
        dropped.stream().filter(block -> isEntry(block) && isFailure(entry(block))).toList();
    if (failures.isEmpty()) {
      return;
    }
    records.replace(
        failuresKey(job),
        old -> {
          Document kept = readLeniently(old);
          for (Block failure : failures) {
            Object identity = identity(entry(failure));
            kept.blocks.removeIf(each -> isEntry(each) && identity(entry(each)).equals(identity));
            kept.blocks.add(failure);
          }
          kept.blocks.subList(0, Math.max(0, kept.blocks.size() - MAX_FAILURES)).clear();
          return kept.toString();
        });
  }

  /** A damaged page must stop neither a listing nor the job's record from moving on. */
  private static Document readLeniently(RecordStore.Read read) {
    try {
      return Document.read(
          read.entry(),
          document -> {
            document.head.find("page", Long::parseLong).ifPresent(number -> {});
            document.blocks.stream().filter(History::isEntry).forEach(History::entry);
            return document;
          });
    } catch (LockStoreException e) {
      Log.LOG.log(Level.WARNING, "A part of a job's history is left out. " + e.getMessage());
      return Document.empty();
    }
  }

  /** Streams the entries, the last recorded first. */
  Stream<HistoryEntry> read(String job, JobRecord record) {
    long next = record.nextPage();
    Stream<List<HistoryEntry>> pages =
        LongStream.iterate(next - 1, page -> page >= Math.max(0, next - PAGES), page -> page - 1)
            .mapToObj(page -> entriesAt(pageKey(job, page), page));
    Stream<List<HistoryEntry>> failures =
        Stream.of(failuresKey(job)).filter(key -> next > PAGES).map(key -> entriesAt(key, -1));
    Set<Object> seen = new HashSet<>();
    AtomicInteger count = new AtomicInteger();
    return Stream.of(Stream.of(record.entries()), pages, failures)
        .flatMap(Function.identity())
        .flatMap(History::reversed)
        .filter(entry -> seen.add(identity(entry)))
        .filter(entry -> count.incrementAndGet() <= PAGES * PAGE_SIZE || isFailure(entry))
        .limit(PAGES * PAGE_SIZE + MAX_FAILURES);
  }

  private List<HistoryEntry> entriesAt(String key, long page) {
    Document document = readLeniently(records.read(key));
    return document.head.find("page", Long::parseLong).orElse(-1L) != page
        ? List.of()
        : document.blocks.stream().filter(History::isEntry).map(History::entry).toList();
  }

  private static Stream<HistoryEntry> reversed(List<HistoryEntry> entries) {
    List<HistoryEntry> copy = new ArrayList<>(entries);
    Collections.reverse(copy);
    return copy.stream();
  }
}
