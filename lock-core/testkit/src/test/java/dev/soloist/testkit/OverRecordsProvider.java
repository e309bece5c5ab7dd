package dev.soloist.testkit;

import dev.soloist.spi.LockStore;
import dev.soloist.spi.LockStoreProvider;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.Settings;
import dev.soloist.spi.StoreUrl;
import java.time.Clock;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;

/** Serves locks on the records of a memory store, whose time is cut to a precision. */
public final class OverRecordsProvider implements LockStoreProvider {
  @Override
  public Set<String> schemes() {
    return Set.of("over-records");
  }

  @Override
  public LockStore open(StoreUrl url) {
    LockStore memory = LockStore.open(StoreUrl.parse("memory:?namespace=" + url.namespace()));
    Duration precision = Settings.duration("precision", url.parameter("precision").orElse("1ms"));
    return LockStore.over(
        new Records(memory, memory.records().orElseThrow(), precision), url.timeout());
  }

  private record Records(LockStore owner, RecordStore real, Duration clockPrecision)
      implements RecordStore {
    @Override
    public Read read(String key) {
      return new Read(
          real.read(key).entry(), Clock.tick(Clock.systemUTC(), clockPrecision).instant());
    }

    @Override
    public Optional<String> write(Write write) {
      return real.write(write);
    }

    @Override
    public boolean delete(String key, String version) {
      return real.delete(key, version);
    }

    @Override
    public Page scan(String prefix, String cursor, int limit) {
      return real.scan(prefix, cursor, limit);
    }

    @Override
    public void close() {
      owner.close();
    }
  }
}
