package dev.soloist.internal.dashboard;

import dev.soloist.jobs.JobState;
import dev.soloist.jobs.RegisteredJob;
import java.time.Instant;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The first page: the jobs that match a search and a state. */
final class Overview {
  static final List<JobState> STATES =
      List.of(
          JobState.FAILING,
          JobState.OVERDUE,
          JobState.RUNNING,
          JobState.OK,
          JobState.PAUSED,
          JobState.RETIRED);

  /** Each explanation of a failure costs a call, so a page has only so many. */
  private static final int MOST_EXPLAINED = 12;

  final Instant readAt;
  final Search search;
  final Optional<JobState> state;
  final int total;
  final long needAttention;
  final int found;
  final Paging<RegisteredJob> paging;
  private final Map<JobState, Integer> counts = new EnumMap<>(JobState.class);
  private final Map<String, Problem> problems = new HashMap<>();

  Overview(JobListing listing, Request request) {
    readAt = listing.readAt;
    search = Search.of(request);
    state = STATES.stream().filter(s -> s.name().equalsIgnoreCase(request.get("state"))).findAny();
    total = listing.jobs.size();
    needAttention = listing.jobs.stream().takeWhile(job -> job.state().needsAttention()).count();
    List<RegisteredJob> matches =
        listing.jobs.stream().filter(job -> search.matches(job.name())).toList();
    found = matches.size();
    matches.forEach(job -> counts.merge(job.state(), 1, Integer::sum));
    paging =
        Paging.of(
            matches.stream().filter(job -> state.isEmpty() || job.state() == state.get()).toList(),
            request,
            link(state.map(Words::id).orElse("")));
    paging.items().stream()
        .filter(job -> job.state().needsAttention())
        .limit(MOST_EXPLAINED)
        .forEach(
            job -> listing.problem(job).ifPresent(problem -> problems.put(job.name(), problem)));
  }

  Link link(String state) {
    return Link.to("./").with("q", search.text()).with("state", state);
  }

  int count(JobState state) {
    return counts.getOrDefault(state, 0);
  }

  Optional<Problem> problem(RegisteredJob job) {
    return Optional.ofNullable(problems.get(job.name()));
  }

  String headline() {
    return needAttention == 0
        ? "No job needs attention"
        : Words.count(needAttention, "job")
            + (needAttention == 1 ? " needs" : " need")
            + " attention";
  }
}
