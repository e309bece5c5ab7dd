package dev.soloist.simulation;

import dev.soloist.simulation.kernel.Scheduler;
import dev.soloist.simulation.kernel.Trace;
import dev.soloist.simulation.loader.CoreLoader;
import dev.soloist.simulation.loader.Mutation;
import java.util.stream.Stream;

/** Runs plans. It keeps one copy of the core, so that the JIT's work lasts. */
final class Simulator {
  private final ClassLoader core =
      new CoreLoader(
          Stream.of(Defect.values()).flatMap(defect -> defect.mutations.stream()).toList());

  Report run(Plan plan, Trace trace) {
    Mutation.switchOn(plan.defect().mutations);
    Scheduler scheduler = new Scheduler(plan.seed(), trace);
    Report report = new Report();
    try {
      scheduler.run(
          (Runnable)
              core.loadClass("dev.soloist.simulation.cluster.Scenario")
                  .getConstructor(Plan.class, Scheduler.class, Report.class)
                  .newInstance(plan, scheduler, report));
    } catch (ReflectiveOperationException | IllegalStateException e) {
      throw new IllegalStateException("Could not finish " + plan.command(), e);
    }
    return report;
  }
}
