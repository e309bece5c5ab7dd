package dev.soloist.simulation.cluster;

import static dev.soloist.simulation.cluster.World.seconds;

import dev.soloist.Locker;
import dev.soloist.simulation.Defect;
import dev.soloist.simulation.Plan;
import dev.soloist.simulation.Report;
import dev.soloist.simulation.check.Checker;
import dev.soloist.simulation.check.Evidence;
import dev.soloist.simulation.check.Job;
import dev.soloist.simulation.kernel.Scheduler;
import dev.soloist.simulation.kernel.Task;
import java.time.Instant;
import java.util.List;

/** One seed's run. Its times are in seconds from the start. */
public final class Scenario implements Runnable {
  /** By now every job is registered. */
  private static final int FIRST_FIRING = 5;

  private static final int SECONDS_PER_FAULT = 16;

  /** The firings after the last fault show that the jobs have recovered. */
  private static final int RECOVERY = 70;

  /** Enough for the last firings to have their retries, and to be entered in the history. */
  private static final int SETTLING = 45;

  private final Plan plan;
  private final World world;
  private final int lastFault;

  public Scenario(Plan plan, Scheduler scheduler, Report report) {
    this.plan = plan;
    this.lastFault = FIRST_FIRING + plan.faults() * SECONDS_PER_FAULT;
    this.world = new World(scheduler, new Evidence(), report);
  }

  @Override
  public void run() {
    Workload workload = new Workload(world);
    Cluster cluster = new Cluster(world, new Server(world, plan.defect()), workload);
    for (int left = world.anyOf(List.of(2, 3, 3, 4)); left > 0; left--) {
      world.after(world.between(0, 1), cluster::startReplica);
    }
    Faults faults = new Faults(world, cluster, plan.defect());
    for (int i = 0; i < plan.faults(); i++) {
      world.after(world.between(FIRST_FIRING, lastFault), faults::inject);
    }
    Replica requester =
        cluster.start(
            "requester",
            locker ->
                new Requester(world, locker.admin(), workload.jobs)
                    .askUntil(at(lastFault), pace()));
    requester.link.troubles.add(new Link.Trouble(List.of(Link.Mishap.values()), 100));
    cluster.start("operator", locker -> operate(locker, workload.jobs));
  }

  private void operate(Locker locker, List<Job> jobs) {
    try {
      Operator operator = new Operator(world, locker.admin(), jobs);
      Task.current().node().start(() -> operator.pauseJobsUntil(at(lastFault), pace()));
      operator.readHistoriesUntil(at(lastFault + RECOVERY + SETTLING));
      operator.readFailedRequestsAgain();
      Instant last = at(lastFault + RECOVERY);
      for (Job job : jobs) {
        Checker.check(job, world.evidence(), at(FIRST_FIRING), last, world.report());
      }
      Checker.checkLeaders(Workload.ELECTION, world.evidence(), last, world.report());
      world.scheduler().stop();
    } catch (RuntimeException | Error e) {
      world.scheduler().fail(e);
    }
  }

  /** With a defect the operators are busier, so that a short run shows it. */
  private int pace() {
    return plan.defect() == Defect.NONE ? 1 : 5;
  }

  private static Instant at(int second) {
    return Scheduler.START.plusNanos(seconds(second));
  }
}
