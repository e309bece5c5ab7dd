package dev.soloist.simulation.check;

import dev.soloist.Lease;
import dev.soloist.simulation.Check;
import dev.soloist.simulation.Report;
import java.util.HashMap;
import java.util.Map;

/** The resource that the locks protect. It checks each holder whose lease says that it is valid. */
public final class Fence {
  private final Report report;
  private final Map<String, Run> newest = new HashMap<>();

  public Fence(Report report) {
    this.report = report;
  }

  /** Returns false if the lease is already gone, so that the run cannot be judged. */
  public boolean enter(Run run, Lease lease) {
    // First, since the thread may be preempted while it asks the lease.
    Run before = newest.get(run.name);
    if (!lease.isHeld()) {
      return false;
    }
    report.count("tokens checked");
    if (before != null && before.token >= run.token) {
      report.fail(Check.STALE_TOKEN, run + " follows " + before);
    }
    newest.put(run.name, run);
    return true;
  }

  /** Called by a run that has entered, for as long as it works. */
  public void use(Run run, Lease lease) {
    Run other = newest.get(run.name);
    if (!run.equals(other) && lease.isHeld()) {
      report.fail(Check.TWO_HOLDERS, run + " is still held beside " + other);
    }
  }
}
