package dev.soloist.micrometer;

import java.lang.System.Logger.Level;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Chooses the value of the {@code name} tag, from a set that cannot grow without bound. */
final class Names {
  static final int LIMIT = 500;
  static final String OTHER = "other";
  static final System.Logger LOG = System.getLogger("dev.soloist");

  /** Apart, so that labels that vary by mistake cannot crowd out a job. */
  private final Bounded labels = new Bounded("lock labels");

  private final Bounded jobs = new Bounded("job names");

  static String kind(boolean job) {
    return job ? "job" : "lock";
  }

  /** A lock's own name is never used: it is often made from an id. */
  String of(String name, @Nullable String label, boolean job) {
    if (job) {
      String value = label == null ? name : label;
      return jobs.admits(value) ? value : OTHER;
    }
    if (label == null) {
      return "unlabelled";
    }
    return labels.admits(label) ? label : OTHER;
  }

  /** The first {@link #LIMIT} values that come. */
  static final class Bounded {
    private final Set<String> admitted = ConcurrentHashMap.newKeySet();
    private final String what;
    private volatile boolean full;

    Bounded(String what) {
      this.what = what;
    }

    boolean admits(String value) {
      return admitted.contains(value) || (!full && admit(value));
    }

    private synchronized boolean admit(String value) {
      if (admitted.size() < LIMIT || admitted.contains(value)) {
        admitted.add(value);
        return true;
      }
      if (!full) {
        full = true;
        LOG.log(
            Level.WARNING,
            "There are more than "
                + LIMIT
                + " "
                + what
                + "; further ones get no meters of their own");
      }
      return false;
    }
  }
}
