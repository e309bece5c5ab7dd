package dev.soloist.internal.dashboard;

import dev.soloist.jobs.RegisteredJob;
import dev.soloist.jobs.Replica;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The live replicas, and what each declares and runs. */
final class ReplicasPage {
  final List<Replica> replicas;
  final long versions;
  private final Map<String, Integer> declared = new HashMap<>();
  private final Map<String, List<String>> running = new HashMap<>();

  ReplicasPage(List<Replica> live, JobListing listing) {
    replicas =
        live.stream()
            .sorted(
                Comparator.comparing((Replica replica) -> Words.replica(replica.owner()))
                    .thenComparing(Replica::id))
            .toList();
    versions = live.stream().map(Replica::version).distinct().count();
    for (RegisteredJob job : listing.jobs) {
      Jobs.replicas(job).forEach(replica -> declared.merge(replica.id(), 1, Integer::sum));
      job.status().holders().stream()
          .filter(holder -> !holder.released())
          .map(holder -> holder.owner().toString())
          .distinct()
          .forEach(
              owner -> running.computeIfAbsent(owner, key -> new ArrayList<>()).add(job.name()));
    }
  }

  int declared(Replica replica) {
    return declared.getOrDefault(replica.id(), 0);
  }

  List<String> running(Replica replica) {
    return running.getOrDefault(replica.owner().toString(), List.of());
  }

  static String clock(Duration offset) {
    return offset.isZero()
        ? "In step"
        : Words.duration(offset.abs()) + (offset.isNegative() ? " behind" : " ahead");
  }
}
