package dev.soloist.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.soloist.Finding;
import dev.soloist.LockStoreException;
import dev.soloist.kubernetes.ApiServer.Reply;
import dev.soloist.spi.RecordStore;
import java.lang.System.Logger.Level;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Keeps each record in one Lease, whose {@code resourceVersion} is the record's version. */
final class LeaseRecords implements RecordStore {
  private static final System.Logger LOG = System.getLogger("dev.soloist.kubernetes");

  private final ApiServer api;
  private final LeaseFormat format;
  private final String leases;

  LeaseRecords(ApiServer api, LeaseFormat format) {
    this.api = api;
    this.format = format;
    this.leases = "/apis/coordination.k8s.io/v1/namespaces/" + api.namespace() + "/leases";
  }

  private String path(String key) {
    return leases + "/" + format.name(key);
  }

  /** A get that names no {@code resourceVersion} is a quorum read. */
  @Override
  public Read read(String key) {
    Reply reply = api.send("GET", path(key), null, "NotFound");
    return new Read(reply.succeeded() ? format.entry(reply.body(), this) : null, reply.date());
  }

  /** Unlike a put, a patch never creates a deleted Lease again, and keeps what others added. */
  @Override
  public Optional<String> write(Write write) {
    Reply reply =
        write.expectedVersion() == null
            ? api.send("POST", leases, format.lease(write), "AlreadyExists")
            : api.send("PATCH", path(write.key()), format.lease(write), "Conflict", "NotFound");
    return reply.succeeded() ? Optional.of(LeaseFormat.version(reply.body())) : Optional.empty();
  }

  @Override
  public boolean delete(String key, String version) {
    Object options = Map.of("preconditions", Map.of("resourceVersion", version));
    return api.send("DELETE", path(key), options, "Conflict", "NotFound").succeeded();
  }

  @Override
  public Page scan(String prefix, @Nullable String cursor, int limit) {
    String selector =
        format.labels(prefix).entrySet().stream()
            .map(label -> label.getKey() + "=" + label.getValue())
            .collect(joining(","));
    String query =
        ("?limit=" + limit + "&labelSelector=" + URLEncoder.encode(selector, UTF_8))
            + (cursor == null ? "" : "&continue=" + URLEncoder.encode(cursor, UTF_8));
    Reply reply = api.send("GET", leases + query, null, "Expired");
    String next = reply.body().path("metadata").path("continue").asText();
    if (!reply.succeeded()) {
      // In place of an expired token the server offers one that goes on in today's data. An empty
      // one starts over.
      return new Page(List.of(), next);
    }
    List<Entry> entries = new ArrayList<>();
    for (JsonNode lease : reply.body().path("items")) {
      try {
        entries.add(format.entry(lease, this));
      } catch (LockStoreException unreadable) {
        LOG.log(Level.WARNING, unreadable.getMessage());
      }
    }
    entries.removeIf(entry -> !entry.key().startsWith(prefix));
    return new Page(entries, next.isEmpty() ? null : next);
  }

  @Override
  public Duration clockPrecision() {
    return Duration.ofSeconds(1);
  }

  @Override
  public List<Finding> diagnose() {
    return new Doctor(api).findings();
  }

  @Override
  public void close() {
    api.close();
  }

  @Override
  public String toString() {
    return api.toString();
  }
}
