package dev.soloist.simulation.kernel;

/** Keeps the call stacks of tasks that wait. Which kind is used changes nothing but the speed. */
interface Stacks {
  static Stacks fastest(Scheduler scheduler) {
    return ContinuationStacks.areAvailable()
        ? new ContinuationStacks(scheduler)
        : new ThreadStacks(scheduler);
  }

  /** Gives the tasks their turns, until the scheduler has none left. */
  void runAll();

  /** Called by the running task. Returns at its next turn. */
  void suspend(Task task);
}
