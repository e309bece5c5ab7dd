package dev.soloist.simulation.jdk;

import dev.soloist.simulation.kernel.Scheduler;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collector;
import java.util.stream.Collectors;

/** Keeps the order of sets and maps from depending on addresses, or on the JVM's own salt. */
public final class Hashing {
  private Hashing() {}

  /** Returns an object's hash code, given the one that it has so far, or 0. */
  public static int identity(int assigned) {
    return assigned != 0 ? assigned : Scheduler.active().nextIdentity();
  }

  /** Applied to what {@code Set.of} and {@code Set.copyOf} return. */
  public static <T> Set<T> ordered(Set<T> salted) {
    return salted.size() < 2
        ? salted
        : Collections.unmodifiableSet(
            new LinkedHashSet<>(
                salted.stream().sorted(Comparator.comparing(Object::toString)).toList()));
  }

  /** Applied to what {@code Map.of} and {@code Map.copyOf} return. */
  public static <K, V> Map<K, V> ordered(Map<K, V> salted) {
    if (salted.size() < 2) {
      return salted;
    }
    Map<K, V> ordered = new LinkedHashMap<>();
    ordered(salted.keySet()).forEach(key -> ordered.put(key, salted.get(key)));
    return Collections.unmodifiableMap(ordered);
  }

  @Replaces(Collectors.class)
  public static <T> Collector<T, ?, Set<T>> toUnmodifiableSet() {
    return Collectors.collectingAndThen(Collectors.<T>toSet(), Collections::unmodifiableSet);
  }
}
