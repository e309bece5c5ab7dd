package dev.soloist;

import dev.soloist.spi.LockStore;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;

/** The threads that wait for a name, which share one watch on the store. */
final class Waiters {

  /** One waiting thread, woken through its signal. */
  record Place(String name, Semaphore signal) {}

  private record Line(Set<Semaphore> signals, LockStore.Watch watch) {}

  private final LockStore store;
  private final Map<String, Line> lines = new ConcurrentHashMap<>();

  Waiters(LockStore store) {
    this.store = store;
  }

  Place join(String name) {
    Place place = new Place(name, new Semaphore(0));
    lines.compute(
        name,
        (key, line) -> {
          if (line != null) {
            line.signals().add(place.signal());
            return line;
          }
          Set<Semaphore> signals = ConcurrentHashMap.newKeySet();
          signals.add(place.signal());
          return new Line(signals, store.watch(name, () -> signals.forEach(Semaphore::release)));
        });
    return place;
  }

  void leave(Place place) {
    lines.computeIfPresent(
        place.name(),
        (key, line) -> {
          line.signals().remove(place.signal());
          if (!line.signals().isEmpty()) {
            return line;
          }
          Events.shielded("Closing a watch", line.watch()::close);
          return null;
        });
  }

  void wake(String name) {
    Line line = lines.get(name);
    if (line != null) {
      line.signals().forEach(Semaphore::release);
    }
  }

  void wakeAll() {
    lines.keySet().forEach(this::wake);
  }
}
