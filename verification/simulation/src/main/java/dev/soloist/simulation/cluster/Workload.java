package dev.soloist.simulation.cluster;

import static dev.soloist.simulation.cluster.World.seconds;

import dev.soloist.Lease;
import dev.soloist.LockException;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import dev.soloist.internal.lease.StoreLease;
import dev.soloist.jobs.CatchUp;
import dev.soloist.simulation.check.Fence;
import dev.soloist.simulation.check.Job;
import dev.soloist.simulation.check.Request;
import dev.soloist.simulation.check.Run;
import dev.soloist.simulation.jdk.SimPool;
import dev.soloist.simulation.kernel.Task;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.stream.IntStream;

/**
 * The application that each replica runs: the seed's jobs, a leader's task, and some work under
 * plain locks.
 */
final class Workload {
  static final String ELECTION = "leader";

  private static final int JOBS = 12;

  /** Enough that a lock's record is often unused for long enough to be deleted. */
  private static final int RARE_LOCKS = 10;

  /** What a job throws now and then. */
  static final class JobFailure extends Exception {
    private static final long serialVersionUID = 1L;

    JobFailure() {
      super("It failed on purpose", null, false, false);
    }
  }

  final List<Job> jobs;
  private final World world;
  private final Fence fence;

  Workload(World world) {
    this.world = world;
    this.fence = new Fence(world.report());
    this.jobs = IntStream.range(0, JOBS).mapToObj(this::makeJob).toList();
  }

  private Job makeJob(int number) {
    boolean fixedDelay = number % 6 == 5;
    return new Job(
        "job-" + (char) ('a' + number),
        Duration.ofSeconds(world.anyOf(List.of(1, 1, 2, 3, 5, 10))),
        fixedDelay,
        fixedDelay
            ? CatchUp.NONE
            : List.of(CatchUp.NONE, CatchUp.LATEST, CatchUp.ALL).get(number % 3),
        world.oneIn(3) ? 2 : 0,
        world.oneIn(3) ? 3 : 1,
        world.oneIn(4));
  }

  void start(Locker locker) {
    Executor executor = new SimPool(JOBS);
    for (Job job : jobs) {
      world.log(Task.current().node(), () -> "registers " + job);
      locker.jobs().schedule(job.scheduled(), executor, this::work);
    }
    var unused =
        locker
            .election(ELECTION)
            .lease(Job.LEASE)
            .backOff(Duration.ofSeconds(1), Duration.ofSeconds(2))
            .task(this::lead)
            .start();
    LockOptions options = LockOptions.defaults().withLease(Job.LEASE).withWait(Job.LEASE);
    while (true) {
      World.sleep(world.between(0, 30));
      String name = "lock-" + (world.oneIn(2) ? 0 : world.scheduler().random().nextInt(RARE_LOCKS));
      try (Lease lease = locker.acquire(name, options);
          Lease.Scope scope = lease.enter()) {
        work(lease);
      } catch (LockException | JobFailure | InterruptedException e) {
        world.log(Task.current().node(), () -> name + ": " + e);
      }
    }
  }

  /** Most runs are brief. A few outlast their period, and their lease. */
  private void work(Lease lease) throws JobFailure, InterruptedException {
    long length = world.oneIn(40) ? world.between(1, 9) : world.between(0, 0.2);
    work(lease, length, world.oneIn(lease.attempt() == 1 ? 15 : 3));
  }

  /** A leader throws in the end, so that others get their turns. */
  private void lead(Lease lease) throws JobFailure, InterruptedException {
    world.report().count("leaders' terms");
    work(lease, world.between(1, 40), true);
  }

  private void work(Lease lease, long length, boolean fails)
      throws JobFailure, InterruptedException {
    Task task = Task.current();
    Request request =
        lease instanceof StoreLease grant
            ? world.evidence().requestTakenBy(grant.holderId())
            : null;
    Run run = new Run(lease, task.node().toString(), request, world.now());
    world.evidence().addRun(run);
    world.log(task.node(), () -> "begins " + run);
    boolean threw = true;
    try {
      boolean entered = fence.enter(run, lease);
      for (long left = length; left > 0; left -= seconds(1)) {
        task.sleep(Math.min(left, seconds(1)));
        run.goOn(world.now());
        if (entered) {
          fence.use(run, lease);
        }
      }
      if (fails) {
        throw new JobFailure();
      }
      threw = false;
    } finally {
      if (!task.node().isDead()) {
        boolean failed = threw;
        run.end(world.now(), failed);
        world.log(task.node(), () -> (failed ? "throws " : "ends ") + run);
      }
    }
  }
}
