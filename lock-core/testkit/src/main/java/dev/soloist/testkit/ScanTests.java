package dev.soloist.testkit;

import static dev.soloist.testkit.RecordTests.createRecord;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.spi.RecordStore;
import dev.soloist.spi.RecordStore.Entry;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Scans of records by prefix. */
interface ScanTests {

  static Set<Entry> scanAll(RecordStore records, String prefix, int limit) {
    Set<Entry> all = new HashSet<>();
    String cursor = null;
    do {
      RecordStore.Page page = records.scan(prefix, cursor, limit);
      all.addAll(page.entries());
      cursor = page.next();
    } while (cursor != null);
    return all;
  }

  @Test
  default void aPrefixIsTextAndNoPattern(Fixture kit) {
    List<Entry> entries =
        RecordTests.LOOKALIKES.stream()
            .flatMap(key -> Stream.of(key, key + "😀"))
            .map(key -> new Entry(key, "of " + key, createRecord(kit.records(0), key, "of " + key)))
            .toList();
    for (String prefix : Stream.concat(Stream.of(""), RecordTests.LOOKALIKES.stream()).toList()) {
      assertThat(scanAll(kit.records(1), prefix, 100))
          .as("records under '%s'", prefix)
          .containsExactlyInAnyOrderElementsOf(
              entries.stream().filter(entry -> entry.key().startsWith(prefix)).toList());
    }
  }

  @Test
  default void aScanComesInPagesAndMissesNothingWhileRecordsAreDeleted(Fixture kit) {
    List<String> keys = IntStream.range(0, 300).mapToObj(i -> "jobs/" + i).toList();
    keys.forEach(key -> createRecord(kit.records(0), key, "text"));
    String kept = createRecord(kit.records(0), "jobs", "text");
    Set<String> seen = new HashSet<>();
    String cursor = null;
    do {
      RecordStore.Page page = kit.records(1).scan("jobs/", cursor, 20);
      assertThat(page.entries()).hasSizeLessThan(keys.size());
      for (Entry entry : page.entries()) {
        assertThat(kit.records(0).delete(entry.key(), entry.version()))
            .isEqualTo(seen.add(entry.key()));
      }
      cursor = page.next();
    } while (cursor != null);
    assertThat(seen).containsExactlyInAnyOrderElementsOf(keys);
    assertThat(scanAll(kit.records(1), "", 20)).containsExactly(new Entry("jobs", "text", kept));
  }
}
