package dev.soloist.kubernetes;

import static dev.soloist.kubernetes.Steps.LEASES;
import static dev.soloist.kubernetes.Steps.get;
import static dev.soloist.kubernetes.Steps.patient;
import static dev.soloist.kubernetes.Steps.post;
import static dev.soloist.kubernetes.Steps.records;
import static dev.soloist.kubernetes.Steps.url;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.soloist.Holder;
import dev.soloist.Lease;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.Outcome;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.RecordStore.Entry;
import dev.soloist.spi.RecordStore.Write;
import java.io.IOException;
import java.io.InputStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class FormatTest {
  @BeforeAll
  static void startServer() {
    Steps.token();
  }

  @Test
  void format1OpensWhole() throws IOException {
    try (InputStream in = getClass().getResourceAsStream("/format-1/leases.jsonl")) {
      new String(in.readAllBytes(), UTF_8).lines().forEach(lease -> post(LEASES, lease));
    }
    try (Locker locker = Locker.open(patient(url(), "format-1"))) {
      assertThat(locker.admin().jobs())
          .singleElement()
          .satisfies(
              job -> {
                assertThat(job.name()).isEqualTo("billing");
                assertThat(job.paused()).isTrue();
                assertThat(job.lastRun().orElseThrow().outcome()).isEqualTo(Outcome.SUCCEEDED);
              });
      assertThat(locker.admin().inspect("import").holders())
          .extracting(Holder::token)
          .containsExactly(1_798_000_000_000_000L);
      assertThat(locker.tryAcquire("import")).isEmpty();
      long token = locker.withLock("new", Lease::token);
      assertThat(token).as("a token above the stored floor").isGreaterThan(4_000_000_000_000_000L);
    }
  }

  @Test
  void aLeaseShowsItsLockAndHolder() {
    String listing = LEASES + "?labelSelector=soloist.dev/namespace%3Dshop";
    try (Locker locker = Locker.open(patient(url(), "shop"))) {
      try (Lease lease = locker.acquire("Billing.Run")) {
        JsonNode shown = get(listing).at("/items/0");
        assertThat(shown.at("/metadata/name").asText())
            .matches("soloist-shop-locks-billing-run-[0-9a-f]{20}");
        assertThat(shown.at("/spec/holderIdentity").asText())
            .isEqualTo(locker.admin().inspect(lease.name()).holders().get(0).owner().toString());
      }
      assertThat(get(listing).at("/items/0/spec").toString()).isEqualTo("{}");
    }
  }

  @Test
  void theLongestKeyAndValueFitInANamespaceThatIsNoLabel() {
    String key = "k".repeat(RecordStore.MAX_KEY_BYTES);
    String value = "\u0001".repeat(RecordStore.MAX_VALUE_BYTES);
    try (RecordStore records = records(patient(url(), "_".repeat(64)))) {
      String first = records.write(new Write(key, value, null)).orElseThrow();
      String second = records.write(new Write(key, value, first)).orElseThrow();
      assertThat(records.scan("k", null, 10).entries())
          .containsExactly(new Entry(key, value, second));
    }
  }

  @Test
  void whatOthersAddedIsKept() {
    JsonNode stored = store("kept", "key", "example.com/note", "theirs");
    try (RecordStore records = records(patient(url(), "kept"))) {
      assertThat(records.write(new Write("key", "new", LeaseFormat.version(stored)))).isPresent();
    }
    assertThat(get(LEASES + "/" + stored.at("/metadata/name").asText()).toString())
        .contains("\"example.com/note\":\"theirs\"", "\"soloist.dev/value\":\"new\"");
  }

  @Test
  void anUnknownFormatOrDamageIsRefusedAndHidesNoOtherRecord() {
    store("odd", "newer", "soloist.dev/format", "2");
    store("odd", "damaged", "soloist.dev/id", "odd/another");
    try (RecordStore records = records(patient(url(), "odd"))) {
      records.write(new Write("sound", "text", null));
      assertThatExceptionOfType(LockStoreException.class)
          .isThrownBy(() -> records.read("newer"))
          .withMessageContainingAll("soloist-odd-newer", "format '2'");
      assertThatExceptionOfType(LockStoreException.class)
          .isThrownBy(() -> records.read("damaged"))
          .withMessageContaining("is damaged");
      assertThat(records.write(new Write("newer", "text", null))).isEmpty();
      assertThat(records.scan("", null, 10).entries())
          .extracting(Entry::key)
          .containsExactly("sound");
    }
  }

  private static JsonNode store(String namespace, String key, String annotation, String value) {
    ObjectNode lease = new LeaseFormat(namespace).lease(new Write(key, "text", null));
    lease.withObject("/metadata/annotations").put(annotation, value);
    return post(LEASES, lease.toString());
  }
}
