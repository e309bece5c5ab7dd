package dev.soloist.simulation;

import java.util.Locale;

/**
 * All that decides one simulated run.
 *
 * @param faults how many are injected
 */
public record Plan(long seed, int faults, Defect defect) {
  public static final int DEFAULT_FAULTS = 50;

  /** Returns the command that replays the run. */
  String command() {
    return "scripts/simulate --seed "
        + seed
        + (faults == DEFAULT_FAULTS ? "" : " --faults " + faults)
        + (defect == Defect.NONE ? "" : " --defect " + defect.name().toLowerCase(Locale.ROOT))
        + " --trace";
  }
}
