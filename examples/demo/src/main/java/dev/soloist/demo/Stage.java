package dev.soloist.demo;

import java.nio.file.Path;
import java.util.Locale;

/** Whether the replicas guard the job. Each stage has its own journal. */
enum Stage {
  UNGUARDED,
  GUARDED;

  Journal journal(Path folder) {
    return new Journal(folder.resolve(name().toLowerCase(Locale.ROOT) + ".journal"));
  }
}
