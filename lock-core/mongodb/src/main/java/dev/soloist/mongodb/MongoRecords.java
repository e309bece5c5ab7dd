package dev.soloist.mongodb;

import static dev.soloist.mongodb.Commands.COLLECTION;

import dev.soloist.Finding;
import dev.soloist.LockStoreException;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.Settings;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.bson.Document;
import org.jspecify.annotations.Nullable;

/** Keeps each record in one document, whose {@code _id} is {@code namespace/key}. */
final class MongoRecords implements RecordStore {
  private static final System.Logger LOG = System.getLogger("dev.soloist.mongodb");
  private static final int FORMAT = 1;

  /** No key's ending sorts after this, in the order of UTF-8 bytes. */
  private static final String LAST_SUFFIX =
      Character.toString(Character.MAX_CODE_POINT).repeat(MAX_KEY_BYTES / 4);

  private final Commands commands;
  private final String idPrefix;

  MongoRecords(Commands commands, String namespace) {
    this.commands = commands;
    this.idPrefix = namespace + "/";
  }

  @Override
  public Read read(String key) {
    // $facet yields one document even if nothing matches, and that carries the time.
    List<Document> pipeline =
        List.of(
            new Document("$match", new Document("_id", idPrefix + key)),
            new Document("$facet", new Document("found", List.of(new Document("$limit", 1)))),
            new Document("$addFields", new Document("now", "$$NOW")));
    Document aggregate =
        new Document("aggregate", COLLECTION)
            .append("pipeline", pipeline)
            .append("cursor", new Document());
    List<Document> answer = Commands.firstBatch(commands.linearizable(exact(aggregate)));
    if (answer.isEmpty()) {
      // The router of a sharded cluster runs no pipeline on a database that does not exist yet.
      return new Read(
          null, commands.query(new Document("hello", 1)).getDate("localTime").toInstant());
    }
    List<Document> found = answer.get(0).getList("found", Document.class);
    return new Read(
        found.isEmpty() ? null : entry(found.get(0)), answer.get(0).getDate("now").toInstant());
  }

  @Override
  public Optional<String> write(Write write) {
    String version = UUID.randomUUID().toString();
    Document fields =
        new Document("format", FORMAT)
            .append("version", version)
            .append("summary", write.summary())
            .append("value", write.value());
    Document command;
    if (write.expectedVersion() == null) {
      fields.append("_id", idPrefix + write.key());
      command = new Document("insert", COLLECTION).append("documents", List.of(fields));
    } else {
      // Unlike a pipeline, $set takes text that starts with $ as text. It keeps all other fields.
      Document update =
          matching(write.key(), write.expectedVersion()).append("u", new Document("$set", fields));
      command = new Document("update", COLLECTION).append("updates", List.of(update));
    }
    return commands.write(command) ? Optional.of(version) : Optional.empty();
  }

  @Override
  public boolean delete(String key, String version) {
    Document delete = matching(key, version).append("limit", 1);
    return commands.write(new Document("delete", COLLECTION).append("deletes", List.of(delete)));
  }

  private Document matching(String key, String version) {
    Document filter =
        new Document("_id", idPrefix + key).append("format", FORMAT).append("version", version);
    return exact(new Document("q", filter));
  }

  /** Compares strings byte by byte, whatever the collection's collation is. */
  private static Document exact(Document operation) {
    return operation.append("collation", new Document("locale", "simple"));
  }

  @Override
  public Page scan(String prefix, @Nullable String cursor, int limit) {
    Document range =
        cursor == null ? new Document("$gte", idPrefix + prefix) : new Document("$gt", cursor);
    range.append("$lte", idPrefix + prefix + LAST_SUFFIX);
    Document find =
        new Document("find", COLLECTION)
            .append("filter", new Document("_id", range))
            .append("sort", new Document("_id", 1))
            .append("limit", limit)
            .append("batchSize", limit)
            .append("singleBatch", true);
    List<Entry> entries = new ArrayList<>();
    // A reply's size is limited too, so only an empty page is surely the last.
    String next = null;
    for (Document document : Commands.firstBatch(commands.query(exact(find)))) {
      next = document.getString("_id");
      try {
        entries.add(entry(document));
      } catch (LockStoreException unreadable) {
        LOG.log(Level.WARNING, unreadable.getMessage());
      }
    }
    return new Page(entries, next);
  }

  private Entry entry(Document document) {
    String id = document.getString("_id");
    String fault = "is damaged. Repair it, or remove it.";
    if (document.get("format") instanceof Number format) {
      if (format.doubleValue() != FORMAT) {
        fault = "has format " + format + ", which this release cannot read. Upgrade Soloist.";
      } else if (document.get("value") instanceof String value
          && document.get("version") instanceof String version) {
        return new Entry(id.substring(idPrefix.length()), value, version);
      }
    }
    throw LockStoreException.refused(
        "The document " + Settings.quote(id) + " in " + COLLECTION + " of " + this + " " + fault,
        null);
  }

  @Override
  public List<Finding> diagnose() {
    return new Doctor(commands, this).findings();
  }

  @Override
  public void close() {
    commands.close();
  }

  @Override
  public String toString() {
    return commands.toString();
  }
}
