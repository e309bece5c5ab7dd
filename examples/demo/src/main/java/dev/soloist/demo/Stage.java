package dev.soloist.demo;

import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;

/** Whether and how the replicas guard the job. Each stage has its own journal. */
enum Stage {
  UNGUARDED,
  GUARDED,
  MAKING_UP;

  /** Returns the job's options, by their names in {@code @SingletonJob} and Quartz's job data. */
  Map<String, String> options() {
    return this == MAKING_UP
        ? Map.of("catchUp", "all", "retries", "3", "retryBackoff", "2s")
        : Map.of();
  }

  Journal journal(Path folder) {
    return new Journal(folder.resolve(name().toLowerCase(Locale.ROOT) + ".journal"));
  }
}
