package dev.soloist.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.soloist.LockStoreException;
import dev.soloist.spi.RecordStore.Entry;
import dev.soloist.spi.RecordStore.Write;
import dev.soloist.spi.Settings;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;

/** How the records of one of Soloist's namespaces are written as Leases. */
record LeaseFormat(String namespace) {
  private static final String FORMAT = "soloist.dev/format";
  private static final String ID = "soloist.dev/id";
  private static final String VALUE = "soloist.dev/value";

  /** Returns a name for people, and a hash that keeps apart the keys which look alike in it. */
  String name(String key) {
    String id = namespace + "/" + key;
    String readable = ("soloist-" + id).toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "-");
    return readable.substring(0, Math.min(readable.length(), 80)).replaceFirst("-$", "")
        + "-"
        + hash(id);
  }

  /** Returns the labels that every key with this prefix has. */
  Map<String, String> labels(String prefix) {
    Map<String, String> labels = new TreeMap<>();
    labels.put("soloist.dev/namespace", labelValue(namespace));
    if (prefix.contains("/")) {
      labels.put("soloist.dev/group", labelValue(prefix.substring(0, prefix.indexOf('/'))));
    }
    return labels;
  }

  private static String labelValue(String text) {
    return text.matches("\\p{Alnum}([\\w.-]{0,61}\\p{Alnum})?") ? text : hash(text);
  }

  private static String hash(String text) {
    try {
      byte[] digest = MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8));
      return HexFormat.of().formatHex(digest, 0, 10);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Returns a new Lease, or with an expected version a merge patch. */
  ObjectNode lease(Write write) {
    ObjectNode lease = JsonNodeFactory.instance.objectNode();
    lease.put("apiVersion", "coordination.k8s.io/v1").put("kind", "Lease");
    ObjectNode metadata = lease.putObject("metadata").put("name", name(write.key()));
    if (write.expectedVersion() != null) {
      metadata.put("resourceVersion", write.expectedVersion());
    }
    ObjectNode labels = metadata.putObject("labels").put("app.kubernetes.io/managed-by", "soloist");
    labels(write.key()).forEach(labels::put);
    // The longest key and value fit in the 256 KiB that annotations may have, as plain text.
    metadata
        .putObject("annotations")
        .put(FORMAT, "1")
        .put(ID, namespace + "/" + write.key())
        .put(VALUE, write.value())
        // An update that changes nothing would keep its resourceVersion.
        .put("soloist.dev/write", UUID.randomUUID().toString());
    lease
        .putObject("spec")
        .put("holderIdentity", write.summary().isEmpty() ? null : write.summary());
    return lease;
  }

  /** Returns the Lease's record, and refuses one that this release did not write. */
  Entry entry(JsonNode lease, Object store) {
    JsonNode annotations = lease.path("metadata").path("annotations");
    String name = lease.path("metadata").path("name").asText();
    String format = annotations.path(FORMAT).asText();
    String id = annotations.path(ID).asText();
    String key = id.substring(id.indexOf('/') + 1);
    if (format.equals("1") && annotations.has(VALUE) && name.equals(name(key))) {
      return new Entry(key, annotations.path(VALUE).asText(), version(lease));
    }
    String fault =
        format.isEmpty() || format.equals("1")
            ? "is damaged, or not Soloist's. Repair it, or remove it."
            : "has format "
                + Settings.quote(format)
                + ", which this release cannot read. Upgrade Soloist.";
    throw LockStoreException.refused("The Lease " + name + " in " + store + " " + fault, null);
  }

  static String version(JsonNode lease) {
    return lease.path("metadata").path("resourceVersion").asText();
  }
}
