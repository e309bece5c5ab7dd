package dev.soloist.internal.dashboard;

import dev.soloist.LockAdmin;
import dev.soloist.RunRecord;
import dev.soloist.jobs.JobRequest;
import dev.soloist.jobs.RegisteredJob;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** One job: its state, requests, charts and history. */
final class JobPage {
  private static final int NEWEST = 40;
  private static final int ENDED_REQUESTS = 3;

  final RegisteredJob job;
  final Optional<Problem> problem;
  final List<Run> history;
  final Optional<Mark> filter;
  final boolean showsAll;
  final long matching;
  final List<Run> rows;
  final List<Progress> requests;
  final Timeline timeline;
  final DurationPlot durations;

  JobPage(LockAdmin admin, Request request, Instant now) {
    job = admin.job(request.get("name"));
    history =
        job.damage().isPresent() ? List.of() : Run.of(job, admin.history(job.name()), now).toList();
    problem = Problem.of(job, history::stream);
    filter =
        Stream.of(Mark.values())
            .filter(mark -> mark.name().equalsIgnoreCase(request.get("outcome")))
            .findAny();
    showsAll = request.get("show").equals("all");
    long most = showsAll ? Long.MAX_VALUE : NEWEST;
    matching = filter.map(this::count).orElse((long) history.size());
    rows =
        history.stream()
            .filter(run -> filter.isEmpty() || run.mark() == filter.get())
            .limit(most)
            .toList();
    List<Run> charted =
        history.stream().limit(most).sorted(Comparator.comparing(Run::start)).toList();
    timeline = new Timeline(charted, Jobs.replicas(job), now);
    durations = new DurationPlot(charted);
    List<JobRequest> newestFirst =
        job.requests().stream()
            .filter(asked -> !asked.isDryRun())
            .sorted(Comparator.comparing(JobRequest::requestedAt).reversed())
            .toList();
    requests =
        Stream.concat(
                newestFirst.stream().filter(asked -> !asked.state().isOver()),
                newestFirst.stream().filter(asked -> asked.state().isOver()).limit(ENDED_REQUESTS))
            .map(Progress::new)
            .toList();
  }

  long count(Mark mark) {
    return history.stream().filter(run -> run.mark() == mark).count();
  }

  Link link(String outcome) {
    return Link.job(job.name()).with("outcome", outcome).with("show", showsAll ? "all" : "");
  }

  /** Returns the link to a run's row, which a filter may hide. */
  String href(Run run) {
    return link("").href() + "#" + run.id();
  }

  /** Returns a link that finds the run for as long as the history keeps it. */
  String permalink(Run run) {
    return Link.job(job.name()).with("show", "all").href() + "#" + run.id();
  }

  /** Unlike the claims, the history also has the retries and the requested runs. */
  Optional<Run> lastRun() {
    long claimed = job.status().lastRun().map(RunRecord::token).orElse(0L);
    return history.stream()
        .filter(run -> run.attempt().filter(attempt -> attempt.token() >= claimed).isPresent())
        .max(Comparator.comparing(Run::start));
  }

  String action(Action action) {
    return Link.action(action, job.name()).href();
  }
}
