package dev.soloist.simulation.cluster;

import static dev.soloist.simulation.cluster.World.seconds;

import dev.soloist.LockAdmin;
import dev.soloist.LockStoreException;
import dev.soloist.jobs.JobRequest;
import dev.soloist.jobs.JobRequest.Kind;
import dev.soloist.jobs.RequestOptions;
import dev.soloist.jobs.Schedule;
import dev.soloist.simulation.check.Job;
import dev.soloist.simulation.check.Request;
import dev.soloist.simulation.kernel.Task;
import java.time.Instant;
import java.util.List;

/** An operator who triggers, reruns and backfills jobs, and follows each request to its end. */
record Requester(World world, LockAdmin admin, List<Job> jobs) {
  /** Now and then several ask at once, for the same job. */
  void askUntil(Instant end, int pace) {
    int count = 0;
    // Until the jobs are registered.
    World.sleep(seconds(5));
    for (pause(pace); world.now().isBefore(end); pause(pace)) {
      Job job = world.anyOf(jobs);
      do {
        String requester = "operator-" + ++count;
        Task.current().node().start(() -> ask(job, requester));
      } while (world.oneIn(4));
    }
  }

  private void pause(int pace) {
    World.sleep(world.between(2, 30) / pace);
  }

  private void ask(Job job, String requester) {
    boolean forced = world.oneIn(6);
    Kind kind =
        job.fixedDelay()
            ? Kind.TRIGGER
            : world.anyOf(List.of(Kind.TRIGGER, Kind.RERUN, Kind.BACKFILL, Kind.BACKFILL));
    Request request = new Request(requester, kind, forced);
    world.evidence().addRequest(job.name(), request);
    world.log("operator", () -> job.name() + ": " + request);
    try {
      JobRequest accepted =
          submit(job, kind, RequestOptions.defaults().withRequester(requester).withForce(forced));
      follow(job, request, accepted);
    } catch (IllegalStateException e) {
      request.refuse();
    } catch (LockStoreException e) {
      if (!e.isInDoubt()) {
        request.refuse();
      }
    }
  }

  private JobRequest submit(Job job, Kind kind, RequestOptions options) {
    if (kind == Kind.TRIGGER) {
      return admin.trigger(job.name(), options);
    }
    // Half reach back only to where retries and catching up are still at work.
    int back = world.scheduler().random().nextInt(2, world.oneIn(2) ? 6 : 150);
    Instant first =
        Schedule.fixedRate(job.period())
            .next(world.now().minus(job.period().multipliedBy(back)))
            .orElseThrow();
    return kind == Kind.RERUN
        ? admin.rerun(job.name(), first, options)
        : admin.backfill(
            job.name(),
            first,
            first.plus(job.period().multipliedBy(options.isForced() ? 4 : 12)),
            options);
  }

  private void follow(Job job, Request request, JobRequest accepted) {
    JobRequest state = accepted;
    request.show(state);
    while (!state.state().isOver()) {
      World.sleep(seconds(3));
      try {
        state = admin.request(job.name(), state.id()).orElse(state);
        request.show(state);
      } catch (LockStoreException e) {
        world.log("operator", () -> request + ": " + e);
      }
    }
  }
}
