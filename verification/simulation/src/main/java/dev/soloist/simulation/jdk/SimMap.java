package dev.soloist.simulation.jdk;

import dev.soloist.simulation.kernel.Task;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;

/** The real map, whose updates are not preempted: the JDK holds a real monitor during them. */
@SuppressWarnings("serial")
public final class SimMap<K, V> extends ConcurrentHashMap<K, V> {
  @Override
  public V compute(K key, BiFunction<? super K, ? super V, ? extends V> update) {
    return atomically(() -> super.compute(key, update));
  }

  @Override
  public V computeIfAbsent(K key, Function<? super K, ? extends V> create) {
    return atomically(() -> super.computeIfAbsent(key, create));
  }

  @Override
  public V computeIfPresent(K key, BiFunction<? super K, ? super V, ? extends V> update) {
    return atomically(() -> super.computeIfPresent(key, update));
  }

  @Override
  public V merge(K key, V value, BiFunction<? super V, ? super V, ? extends V> update) {
    return atomically(() -> super.merge(key, value, update));
  }

  private V atomically(Supplier<V> update) {
    Task task = Task.current();
    task.beginAtomic();
    try {
      return update.get();
    } finally {
      task.endAtomic();
    }
  }
}
