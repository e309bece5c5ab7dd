package dev.soloist.simulation.cluster;

import static dev.soloist.simulation.cluster.World.seconds;

import dev.soloist.LockAdmin;
import dev.soloist.LockStoreException;
import dev.soloist.simulation.check.Evidence;
import dev.soloist.simulation.check.Job;
import dev.soloist.simulation.check.Span;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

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
   * Reads each after about 40 firings, so that no entry is overwritten unseen, and all at the end.
   */
  void readHistoriesUntil(Instant end) {
    for (int round = 1; world.now().plusSeconds(40).isBefore(end); round++) {
      World.sleep(seconds(40));
      for (Job job : jobs) {
        if (round % job.period().toSeconds() == 0) {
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
