package dev.soloist.simulation.cluster;

import static dev.soloist.simulation.cluster.World.seconds;

import dev.soloist.LockAdmin;
import dev.soloist.LockStoreException;
import dev.soloist.simulation.check.Evidence;
import dev.soloist.simulation.check.Job;
import dev.soloist.simulation.check.Request;
import dev.soloist.simulation.check.Span;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Pauses jobs and reads their history, from a process of its own, through the public API. */
record Operator(World world, LockAdmin admin, List<Job> jobs) {
  void pauseJobsUntil(Instant end, int pace) {
    for (sleep(20 / pace, 60 / pace); world.now().isBefore(end); sleep(20 / pace, 60 / pace)) {
      String job = world.anyOf(jobs).name();
      Span possibly = new Span(world.now());
      insist("pause " + job, () -> admin.pause(job));
      Span surely = new Span(world.now());
      world.evidence().addPause(job, new Evidence.Pause(possibly, surely));
      world.report().count("pauses");
      sleep(1, 25);
      surely.end(world.now());
      insist("resume " + job, () -> admin.resume(job));
      possibly.end(world.now());
    }
  }

  /**
   * Reads each after 40 firings, so that no entry is overwritten unseen, and all at the end. A job
   * that catches up fills its history faster, so it is also read after 70 runs.
   */
  void readHistoriesUntil(Instant end) {
    Map<Job, Integer> runsSeen = new HashMap<>();
    for (int second = 1; world.now().plusSeconds(1).isBefore(end); second++) {
      World.sleep(seconds(1));
      for (Job job : jobs) {
        int runs = world.evidence().runsOf(job.name()).size();
        if (second % (40 * job.period().toSeconds()) == 0
            || runs - runsSeen.getOrDefault(job, 0) >= 70) {
          runsSeen.put(job, runs);
          readHistory(job);
        }
      }
    }
    World.sleep(Duration.between(world.now(), end).toNanos());
    jobs.forEach(this::readHistory);
  }

  private void readHistory(Job job) {
    insist(
        "history of " + job.name(),
        () -> world.evidence().addHistory(job.name(), admin.history(job.name()).toList()));
  }

  /** A run whose replica is cut off passes for a crash, until that replica reports its success. */
  void readFailedRequestsAgain() {
    for (Job job : jobs) {
      for (Request request : world.evidence().requestsOf(job.name())) {
        insist(
            "the " + request,
            () ->
                request
                    .idIfFailed()
                    .flatMap(id -> admin.request(job.name(), id))
                    .ifPresent(request::show));
      }
    }
  }

  private void sleep(int least, int most) {
    World.sleep(world.between(least, most));
  }

  private void insist(String what, Runnable command) {
    world.log("operator", () -> what);
    while (true) {
      try {
        command.run();
        return;
      } catch (LockStoreException e) {
        World.sleep(seconds(1));
      }
    }
  }
}
