package dev.soloist.etcd;

import com.google.common.collect.Comparators;
import dev.soloist.Holder;
import dev.soloist.LockStatus;
import dev.soloist.RunRecord;
import dev.soloist.spi.JobLedger;
import dev.soloist.spi.Ledger;
import dev.soloist.spi.LockStore;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.KeyValue;
import io.etcd.jetcd.kv.GetResponse;
import io.etcd.jetcd.options.GetOption;
import io.etcd.jetcd.options.OptionsUtil;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What operators do to a namespace: look, list, pause, evict, reset and sweep. */
final class Admin {
  private static final int KEYS_PER_PAGE = 500;

  private final Connection connection;
  private final Keys keys;
  private final Timers timers;

  Admin(Connection connection, Keys keys, Timers timers) {
    this.connection = connection;
    this.keys = keys;
    this.timers = timers;
  }

  LockStatus inspect(String name) {
    return status(Snapshot.read(connection.call(), keys.of(name)));
  }

  /** The cursor is the last name of the page before. The first page starts after the records. */
  LockStore.Page list(@Nullable String cursor) {
    Call call = connection.call();
    ByteSequence from =
        OptionsUtil.prefixEndOf(cursor == null ? keys.records("") : keys.of(cursor).all());
    GetResponse page =
        call.get(
            from,
            GetOption.builder()
                .withRange(OptionsUtil.prefixEndOf(keys.root()))
                .withLimit(KEYS_PER_PAGE)
                .build());
    Map<String, List<KeyValue>> byName = new LinkedHashMap<>();
    String last = null;
    for (KeyValue stored : page.getKvs()) {
      last = keys.nameOf(stored);
      byName.computeIfAbsent(last, name -> new ArrayList<>()).add(stored);
    }
    String next = page.isMore() ? last : null;
    if (next != null) {
      // The page may have ended in the middle of this name's keys.
      byName.put(next, call.get(keys.of(next).all(), Transaction.PREFIX).getKvs());
    }
    List<LockStatus> entries = new ArrayList<>();
    byName.forEach((name, stored) -> entries.add(status(new Snapshot(keys.of(name), stored))));
    return new LockStore.Page(entries, next);
  }

  void setPaused(String name, boolean paused) {
    updateJob(name, job -> job.setPaused(paused));
  }

  void reset(String name) {
    updateJob(name, JobLedger::reset);
  }

  int evict(String name) {
    Call call = connection.call();
    Keys.OfName of = keys.of(name);
    while (true) {
      Snapshot seen = Snapshot.read(call, of);
      if (seen.holders().isEmpty()) {
        return 0;
      }
      int holders = status(seen).holders().size();
      Ledger ledger = seen.ledger();
      ledger.evict(Instant.now());
      Transaction evict = seen.saveJob(ledger).ifUnchanged(of.job(), seen.get(of.job()));
      if (call.commit(evict.delete(of.lock()).deleteAll(of.shares())).isSucceeded()) {
        return holders;
      }
    }
  }

  /** Forgets jobs past retention. Dead holders need no sweep, since they go with their leases. */
  void sweep() {
    confirmedTime().ifPresent(now -> forEachName(status -> retire(status, now)));
  }

  /**
   * Returns the latest time that this host's clock and the recorded runs of two hosts have all
   * reached. One clock that is ahead cannot move it, even if that host also runs jobs.
   */
  private Optional<Instant> confirmedTime() {
    Map<String, Instant> latestByHost = new HashMap<>();
    forEachName(
        status -> {
          for (RunRecord run : status.runs()) {
            latestByHost.merge(run.owner().host(), run.startedAt(), Comparators::max);
          }
        });
    return latestByHost.values().stream()
        .sorted(Comparator.reverseOrder())
        .skip(1)
        .findFirst()
        .map(reached -> Comparators.min(reached, Instant.now()));
  }

  private void retire(LockStatus status, Instant now) {
    JobLedger listed = new Ledger(status.name()).job();
    listed.load(status.paused(), status.runs(), List.of());
    listed.retire(now);
    if (listed.changed()) {
      updateJob(status.name(), job -> job.retire(now));
    }
  }

  private void forEachName(Consumer<LockStatus> action) {
    String cursor = null;
    do {
      LockStore.Page page = list(cursor);
      page.entries().forEach(action);
      cursor = page.next();
    } while (cursor != null);
  }

  private void updateJob(String name, Consumer<JobLedger> step) {
    Call call = connection.call();
    while (true) {
      Snapshot seen = Snapshot.read(call, keys.of(name));
      Ledger ledger = seen.ledger();
      step.accept(ledger.job());
      Transaction save = seen.saveJob(ledger);
      if (save.isEmpty()) {
        return;
      }
      if (ledger.job().runs().isEmpty()) {
        save.deleteAll(seen.keys().delays());
      }
      if (call.commit(save).isSucceeded()) {
        return;
      }
    }
  }

  private LockStatus status(Snapshot seen) {
    JobLedger job = seen.ledger().job();
    List<Holder> holders =
        seen.admitted().stream()
            .filter(entry -> !timers.hasLapsed(entry))
            .map(Entry::holder)
            .toList();
    return new LockStatus(seen.keys().name(), holders, job.runs(), job.isPaused());
  }
}
