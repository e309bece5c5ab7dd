package dev.soloist.spi;

import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the provider of a URL scheme, or says which artifact has it. */
final class Providers {
  private static final Map<String, List<String>> SCHEMES_BY_ARTIFACT =
      Map.of(
          "soloist-core", List.of("memory"),
          "soloist-file", List.of("file", "marker"),
          "soloist-redis", List.of("redis", "rediss", "redis-sentinel", "redis-cluster"),
          "soloist-postgres",
              List.of("jdbc:postgresql", "postgres", "postgresql", "postgres-advisory"),
          "soloist-etcd", List.of("etcd", "etcds"),
          "soloist-jdbc", List.of("jdbc:mysql", "jdbc:mariadb", "jdbc:h2"),
          "soloist-mongodb", List.of("mongodb", "mongodb+srv"),
          "soloist-kubernetes", List.of("kubernetes"));

  private Providers() {}

  static LockStoreProvider of(String scheme) {
    // A pool thread's context loader may not see the application's jars; a container's shared
    // loader may not either.
    return Stream.of(
            ServiceLoader.load(LockStoreProvider.class, LockStoreProvider.class.getClassLoader()),
            ServiceLoader.load(LockStoreProvider.class))
        .flatMap(ServiceLoader::stream)
        .map(ServiceLoader.Provider::get)
        .filter(provider -> provider.schemes().contains(scheme))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException(missing(scheme)));
  }

  private static String missing(String scheme) {
    for (Map.Entry<String, List<String>> artifact : SCHEMES_BY_ARTIFACT.entrySet()) {
      if (artifact.getValue().contains(scheme)) {
        return "No store for "
            + scheme
            + ": URLs is installed. Add the dependency dev.soloist:"
            + artifact.getKey()
            + ".";
      }
    }
    return "Unknown store URL scheme "
        + Settings.quote(scheme)
        + "; use one of "
        + SCHEMES_BY_ARTIFACT.values().stream()
            .flatMap(List::stream)
            .sorted()
            .collect(Collectors.joining(", "));
  }
}
