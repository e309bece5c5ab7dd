package dev.soloist.internal.record;

import dev.soloist.LockStoreException;
import dev.soloist.spi.RecordStore;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** One replica's link to shared records, on which a write can lose its reply or arrive late. */
final class FaultyRecords implements RecordStore {
  enum Fault {
    NONE,
    LOSE_REPLY,
    /** The caller is told that it is in doubt, and the write waits for {@link #deliver}. */
    DELAY
  }

  final AtomicInteger calls = new AtomicInteger();
  volatile Supplier<Fault> nextFault = () -> Fault.NONE;
  volatile Consumer<Write> beforeWrite = write -> {};
  private final RecordStore real;
  private final Queue<Write> delayed = new ConcurrentLinkedQueue<>();

  FaultyRecords(RecordStore real) {
    this.real = real;
  }

  void once(Fault fault) {
    AtomicReference<Fault> next = new AtomicReference<>(fault);
    nextFault = () -> next.getAndSet(Fault.NONE);
  }

  /** Lets the oldest delayed write arrive. */
  void deliver() {
    Optional.ofNullable(delayed.poll()).ifPresent(real::write);
  }

  @Override
  public Read read(String key) {
    calls.incrementAndGet();
    return real.read(key);
  }

  @Override
  public Optional<String> write(Write write) {
    calls.incrementAndGet();
    beforeWrite.accept(write);
    switch (nextFault.get()) {
      case NONE -> {
        return real.write(write);
      }
      case LOSE_REPLY -> real.write(write);
      case DELAY -> delayed.add(write);
    }
    throw new LockStoreException("read timed out", null);
  }

  @Override
  public boolean delete(String key, String version) {
    return real.delete(key, version);
  }

  @Override
  public Page scan(String prefix, String cursor, int limit) {
    return real.scan(prefix, cursor, limit);
  }
}
