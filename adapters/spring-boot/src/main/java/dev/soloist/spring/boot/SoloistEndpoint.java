package dev.soloist.spring.boot;

import dev.soloist.Holder;
import dev.soloist.LockAdmin;
import dev.soloist.LockStatus;
import dev.soloist.Owner;
import dev.soloist.RunRecord;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;

/**
 * Shows the holders and each job's last runs, across all replicas, and changes nothing. It answers
 * in plain maps, which read the same under every JSON library and over JMX.
 */
@Endpoint(id = "soloist")
final class SoloistEndpoint {
  private static final int LIMIT = 1000;

  private final LockAdmin admin;

  SoloistEndpoint(LockAdmin admin) {
    this.admin = admin;
  }

  @ReadOperation
  public Map<String, Object> all() {
    List<LockStatus> locks = admin.locks().limit(LIMIT + 1).toList();
    List<LockStatus> jobs = admin.jobs().limit(LIMIT + 1).toList();
    Map<String, Object> answer = new LinkedHashMap<>();
    answer.put("store", admin.describe());
    answer.put("locks", list(locks, SoloistEndpoint::lock));
    answer.put("jobs", list(jobs, SoloistEndpoint::job));
    answer.put("truncated", locks.size() > LIMIT || jobs.size() > LIMIT);
    return answer;
  }

  /** Reads one name, without a scan of the store. The name may have slashes. */
  @ReadOperation
  public Map<String, Object> one(@Selector(match = Selector.Match.ALL_REMAINING) String... name) {
    String whole = String.join("/", name);
    if (whole.isEmpty()) {
      return all();
    }
    LockStatus status;
    try {
      status = admin.inspect(whole);
    } catch (IllegalArgumentException e) {
      throw new InvalidEndpointRequestException(e.getMessage(), "Not the name of a lock", e);
    }
    Map<String, Object> answer = lock(status);
    answer.putAll(job(status));
    return answer;
  }

  private static List<Map<String, Object>> list(
      List<LockStatus> statuses, Function<LockStatus, Map<String, Object>> view) {
    return statuses.stream()
        .limit(LIMIT)
        .sorted(Comparator.comparing(LockStatus::name))
        .map(view)
        .toList();
  }

  private static Map<String, Object> lock(LockStatus status) {
    Map<String, Object> lock = new LinkedHashMap<>();
    lock.put("name", status.name());
    lock.put("holders", status.holders().stream().map(SoloistEndpoint::holder).toList());
    return lock;
  }

  private static Map<String, Object> holder(Holder holder) {
    Map<String, Object> view = new LinkedHashMap<>();
    putText(view, "mode", holder.mode());
    view.put("token", holder.token());
    view.put("owner", owner(holder.owner()));
    putText(view, "acquiredAt", holder.acquiredAt());
    putText(view, "expiresAt", holder.expiresAt());
    view.put("released", holder.released());
    return view;
  }

  private static Map<String, Object> job(LockStatus status) {
    Map<String, Object> job = new LinkedHashMap<>();
    job.put("name", status.name());
    job.put("paused", status.paused());
    job.put("runs", status.runs().stream().map(run -> run(status, run)).toList());
    return job;
  }

  private static Map<String, Object> run(LockStatus status, RunRecord run) {
    Map<String, Object> view = new LinkedHashMap<>();
    view.put("schedule", run.schedule());
    putText(view, "firing", run.firing());
    putText(view, "startedAt", run.startedAt());
    putText(view, "finishedAt", run.finishedAt());
    view.put(
        "outcome",
        status.isRunning(run) ? "running" : run.outcome().name().toLowerCase(Locale.ROOT));
    view.put("attempt", run.attempt());
    view.put("token", run.token());
    view.put("owner", owner(run.owner()));
    return view;
  }

  private static Map<String, Object> owner(Owner owner) {
    Map<String, Object> view = new LinkedHashMap<>();
    view.put("host", owner.host());
    view.put("pid", owner.pid());
    putText(view, "node", owner.node());
    putText(view, "traceId", owner.traceId());
    return view;
  }

  private static void putText(Map<String, Object> view, String key, @Nullable Object value) {
    if (value != null) {
      view.put(key, value.toString());
    }
  }
}
