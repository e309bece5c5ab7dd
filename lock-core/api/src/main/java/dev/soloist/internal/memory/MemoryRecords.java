package dev.soloist.internal.memory;

import static java.util.Objects.requireNonNullElse;

import dev.soloist.spi.RecordStore;
import java.time.Clock;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The records of a memory store. */
public final class MemoryRecords implements RecordStore {
  private final Clock clock;
  private final NavigableMap<String, Entry> entries = new TreeMap<>();
  private long lastVersion;

  public MemoryRecords(Clock clock) {
    this.clock = clock;
  }

  @Override
  public synchronized Read read(String key) {
    return new Read(entries.get(key), clock.instant());
  }

  @Override
  public synchronized Optional<String> write(Write write) {
    if (!hasVersion(write.key(), write.expectedVersion())) {
      return Optional.empty();
    }
    String version = Long.toString(++lastVersion);
    entries.put(write.key(), new Entry(write.key(), write.value(), version));
    return Optional.of(version);
  }

  @Override
  public synchronized boolean delete(String key, String version) {
    return hasVersion(key, version) && entries.remove(key) != null;
  }

  private boolean hasVersion(String key, @Nullable String version) {
    Entry entry = entries.get(key);
    return Objects.equals(entry == null ? null : entry.version(), version);
  }

  @Override
  public synchronized Page scan(String prefix, @Nullable String cursor, int limit) {
    List<Entry> page =
        entries.tailMap(requireNonNullElse(cursor, prefix), cursor == null).values().stream()
            .takeWhile(entry -> entry.key().startsWith(prefix))
            .limit(limit)
            .toList();
    return new Page(page, page.size() < limit ? null : page.get(limit - 1).key());
  }

  @Override
  public String toString() {
    return "memory:";
  }
}
