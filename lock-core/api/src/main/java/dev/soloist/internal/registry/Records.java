package dev.soloist.internal.registry;

import static java.util.Objects.requireNonNull;

import dev.soloist.LockStoreException;
import dev.soloist.internal.batch.RecordSteps;
import dev.soloist.internal.support.StoreCalls;
import dev.soloist.internal.time.Timeline;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.Settings;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads and writes a store's records, alone or in batches. */
public final class Records {
  private static final int PAGE = 200;
  private static final int MAX_CONFLICTS = 100;

  final MissingRecords missing;
  private final LockStore store;
  private final RecordSteps steps = new RecordSteps();

  /** The records, once the store has taken a write. */
  private volatile @Nullable RecordStore written;

  public Records(LockStore store, Timeline timeline) {
    this.store = store;
    this.missing = new MissingRecords(store, timeline);
  }

  private <T> T call(Function<RecordStore, T> step) {
    return written == null
        ? missing.call(step)
        : StoreCalls.call(store, () -> step.apply(store.records().orElseThrow()));
  }

  RecordStore.Read read(String key) {
    return call(records -> steps.read(records, key));
  }

  Optional<String> write(String key, String value, @Nullable String version) {
    return call(
        records -> {
          Optional<String> reply = steps.write(records, new RecordStore.Write(key, value, version));
          if (written == null) {
            missing.noteWritten();
          }
          written = records;
          return reply;
        });
  }

  void delete(String key, String version) {
    call(records -> records.delete(key, version));
  }

  /** Streams the records with this prefix, page by page. One may be repeated. */
  Stream<RecordStore.Entry> scan(String prefix) {
    return Stream.iterate(
            call(records -> records.scan(prefix, null, PAGE)),
            Objects::nonNull,
            page ->
                page.next() == null
                    ? null
                    : call(records -> records.scan(prefix, page.next(), PAGE)))
        .flatMap(page -> page.entries().stream());
  }

  /** Changes a record, again and again until no other writer gets in between. */
  void replace(String key, Function<RecordStore.Read, @Nullable String> change) {
    replace(key, () -> {}, change);
  }

  void replace(
      String key, Runnable beforeEachTry, Function<RecordStore.Read, @Nullable String> change) {
    for (int conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
      beforeEachTry.run();
      RecordStore.Read read = read(key);
      RecordStore.Entry old = read.entry();
      String value = change.apply(read);
      if (value == null
          || isUnchanged(old, value)
          || write(key, value, old == null ? null : old.version()).isPresent()) {
        return;
      }
    }
    throw LockStoreException.refused("Too many replicas write " + Settings.quote(key), null);
  }

  private static boolean isUnchanged(RecordStore.@Nullable Entry old, String value) {
    return old != null && old.value().equals(value);
  }

  /** Returns whether there are records, and several with such a key can share a round trip. */
  boolean areBatched(String key) {
    RecordStore records = written;
    return records != null && RecordSteps.batcherOrNull(records, key) != null;
  }

  /** Reads keys in batches, and leaves out any that failed or has to be read alone. */
  Map<String, RecordStore.Read> readAll(Collection<String> keys) {
    Map<String, RecordStore.Read> reads = new LinkedHashMap<>();
    RecordSteps.readAll(requireNonNull(written), keys)
        .forEach(
            (key, step) -> {
              try {
                Optional.ofNullable(step.result()).ifPresent(read -> reads.put(key, read));
              } catch (LockStoreException e) {
                // The single read will report it.
              }
            });
    return reads;
  }

  /** Makes one try at changing each record, in batches, and returns the keys that are done. */
  Set<String> replaceAll(
      Map<String, RecordStore.Read> reads,
      BiFunction<String, RecordStore.Read, @Nullable String> change,
      BiConsumer<String, LockStoreException> onFailure) {
    Set<String> done = new HashSet<>();
    List<RecordStore.Write> writes = new ArrayList<>();
    reads.forEach(
        (key, read) -> {
          try {
            RecordStore.Entry old = read.entry();
            String value = change.apply(key, read);
            if (value == null || isUnchanged(old, value)) {
              done.add(key);
            } else {
              writes.add(new RecordStore.Write(key, value, old == null ? null : old.version()));
            }
          } catch (LockStoreException e) {
            onFailure.accept(key, e);
          }
        });
    RecordSteps.writeAll(requireNonNull(written), writes)
        .forEach(
            (key, step) -> {
              try {
                Optional<String> version = step.result();
                if (version != null && version.isPresent()) {
                  done.add(key);
                }
              } catch (LockStoreException e) {
                onFailure.accept(key, e);
              }
            });
    return done;
  }

  void close() {
    steps.close();
  }

  /** Returns whether the call that has just failed points to a store without records. */
  boolean seemMissing() {
    return written == null && missing.seemMissing();
  }
}
