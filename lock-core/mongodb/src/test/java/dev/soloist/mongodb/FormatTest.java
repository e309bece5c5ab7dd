package dev.soloist.mongodb;

import static dev.soloist.mongodb.Steps.patient;
import static dev.soloist.mongodb.Steps.records;
import static dev.soloist.mongodb.Steps.sharedServer;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import dev.soloist.Holder;
import dev.soloist.Lease;
import dev.soloist.LockStatus;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.Outcome;
import dev.soloist.servers.MongoServer;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.RecordStore.Entry;
import dev.soloist.spi.RecordStore.Write;
import java.io.IOException;
import java.io.InputStream;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class FormatTest {
  @AutoClose private static MongoClient client;
  private static MongoCollection<Document> collection;

  @BeforeAll
  static void connect() {
    client = MongoClients.create(sharedServer().url());
    collection = client.getDatabase(MongoServer.DATABASE).getCollection("soloist_records");
  }

  @Test
  void format1OpensWhole() throws IOException {
    try (InputStream in = getClass().getResourceAsStream("/format-1/soloist_records.jsonl")) {
      collection.insertMany(
          new String(in.readAllBytes(), UTF_8).lines().map(Document::parse).toList());
    }
    try (Locker locker = Locker.open(patient(sharedServer().url(), "format-1"))) {
      assertThat(locker.admin().jobs())
          .singleElement()
          .satisfies(
              job -> {
                assertThat(job.name()).isEqualTo("billing");
                assertThat(job.paused()).isTrue();
                assertThat(job.lastRun().orElseThrow().outcome()).isEqualTo(Outcome.SUCCEEDED);
              });
      assertThat(locker.admin().locks().map(LockStatus::name)).contains("import");
      assertThat(locker.admin().inspect("import").holders())
          .extracting(Holder::token)
          .containsExactly(1_798_000_000_000_000L);
      assertThat(locker.tryAcquire("import")).isEmpty();
      long token = locker.withLock("new", Lease::token);
      assertThat(token).as("a token above the stored floor").isGreaterThan(4_000_000_000_000_000L);
    }
  }

  @Test
  void unknownFieldsAreKeptAndDollarsStayText() {
    collection.insertOne(
        Document.parse("{_id: 'kept/key', format: 1, version: 'v', value: 'a', later: [1]}"));
    try (RecordStore records = records(patient(sharedServer().url(), "kept"))) {
      String version = records.write(new Write("key", "$$NOW", "v", "$value")).orElseThrow();
      assertThat(records.read("key").entry()).isEqualTo(new Entry("key", "$$NOW", version));
    }
    assertThat(collection.find(new Document("_id", "kept/key")).first())
        .containsEntry("summary", "$value")
        .containsKey("later");
  }

  @Test
  void anUnknownFormatOrDamageIsRefusedAndLeftAloneAndHidesNoOtherRecord() {
    Document newer = Document.parse("{_id: 'odd/newer', format: 2, version: 'v', value: 'a'}");
    collection.insertOne(newer);
    collection.insertOne(Document.parse("{_id: 'odd/damaged', format: 1, value: 7}"));
    try (RecordStore records = records(patient(sharedServer().url(), "odd"))) {
      records.write(new Write("sound", "text", null));
      assertThatExceptionOfType(LockStoreException.class)
          .isThrownBy(() -> records.read("newer"))
          .withMessageContainingAll("odd/newer", "format 2");
      assertThatExceptionOfType(LockStoreException.class)
          .isThrownBy(() -> records.read("damaged"))
          .withMessageContaining("is damaged");
      assertThat(records.write(new Write("newer", "b", "v"))).isEmpty();
      assertThat(records.delete("newer", "v")).isFalse();
      assertThat(records.scan("", null, 10).entries())
          .extracting(Entry::key)
          .containsExactly("sound");
    }
    assertThat(collection.find(new Document("_id", "odd/newer")).first()).isEqualTo(newer);
  }
}
