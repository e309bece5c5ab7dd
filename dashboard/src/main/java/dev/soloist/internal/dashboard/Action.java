package dev.soloist.internal.dashboard;

/** What an operator can do, with the words of its confirmation. */
enum Action {
  RUN(
      "Run now",
      "Run requested.",
      "One live replica runs the job once, as soon as it is not busy."),
  RERUN(
      "Rerun",
      "Rerun requested.",
      "One live replica runs this firing again, under its original time."),
  BACKFILL(
      "Backfill",
      "Backfill requested.",
      "The live replicas run the firings of a past range, one at a time and oldest first."),
  PAUSE(
      "Pause",
      "Paused.",
      "Every replica skips the job until it is resumed. A run in progress goes on, and skipped firings are not made up for."),
  RESUME(
      "Resume",
      "Resumed.",
      "The job runs again from its next firing. Skipped firings run only if you backfill them."),
  RETIRE(
      "Retire",
      "Retired.",
      "For a job that has been removed from the code: it no longer counts as overdue or failing. Its history stays."),
  CANCEL(
      "Cancel request",
      "Request cancelled.",
      "No further firing of the request starts. A run in progress goes on."),
  RELEASE(
      "Force release",
      "Released.",
      "The lock is freed at once, but its holder is not stopped. It learns of the loss at its next renewal, and may overlap a successor until then.");

  final String verb;
  final String done;
  final String effect;

  Action(String verb, String done, String effect) {
    this.verb = verb;
    this.done = done;
    this.effect = effect;
  }
}
