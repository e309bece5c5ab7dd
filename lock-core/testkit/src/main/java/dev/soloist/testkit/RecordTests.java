package dev.soloist.testkit;

import static dev.soloist.testkit.Timing.inParallel;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.LockAdmin;
import dev.soloist.LockStatus;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.RecordStore.Entry;
import dev.soloist.spi.RecordStore.Write;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Reads, conditional writes and deletes of single records. */
interface RecordTests {

  /** Keys that a careless collation, escape or file system takes for one another. */
  List<String> LOOKALIKES =
      List.of(
          "a", "A", "a ", " a", "á", "a\u0301", "a/", "a/b", "a//b", "a%2Fb", "a.", ".", "..",
          "../a", "a_", "a%", "a*", "a?", "a[b]", "a\\", "{a}", "a:b", "$a", "'; --", "\"", "😀",
          "😁", "ß", "ss", "\uffff");

  static String createRecord(RecordStore records, String key, String value) {
    return records
        .write(new Write(key, value, null))
        .orElseThrow(() -> new AssertionError("'" + key + "' counts as taken"));
  }

  @Test
  default void aRecordIsCreatedOnceAndSeenByOthers(Fixture kit) {
    assertThat(kit.records(1).read("key").entry()).isNull();
    String version = createRecord(kit.records(0), "key", "one");
    assertThat(kit.records(1).write(new Write("key", "two", null))).isEmpty();
    assertThat(kit.records(1).read("key").entry()).isEqualTo(new Entry("key", "one", version));
  }

  @Test
  default void onlyTheCurrentVersionWritesOrDeletes(Fixture kit) {
    String first = createRecord(kit.records(0), "key", "one");
    String second = kit.records(1).write(new Write("key", "two", first, "a summary")).orElseThrow();
    assertThat(kit.records(0).write(new Write("key", "three", first))).isEmpty();
    assertThat(kit.records(0).delete("key", first)).isFalse();
    assertThat(kit.records(0).read("key").entry()).isEqualTo(new Entry("key", "two", second));

    assertThat(kit.records(0).delete("key", second)).isTrue();
    assertThat(kit.records(1).delete("key", second)).isFalse();
    assertThat(kit.records(1).write(new Write("key", "four", second))).isEmpty();
    assertThat(kit.records(1).read("key").entry()).isNull();
  }

  @Test
  default void aVersionNeverComesBackEvenForTheSameValueOrAfterADelete(Fixture kit) {
    List<String> versions = new ArrayList<>();
    for (int round = 0; round < 5; round++) {
      RecordStore records = kit.records(round);
      String created = createRecord(records, "key", "same");
      for (String old : versions) {
        assertThat(records.write(new Write("key", "stale", old))).isEmpty();
        assertThat(records.delete("key", old)).isFalse();
      }
      String rewritten = records.write(new Write("key", "same", created)).orElseThrow();
      versions.addAll(List.of(created, rewritten));
      assertThat(records.delete("key", rewritten)).isTrue();
    }
    assertThat(versions).doesNotHaveDuplicates();
  }

  @Test
  default void keysThatDifferInAnyWayAreApart(Fixture kit) {
    String longest = "€".repeat(RecordStore.MAX_KEY_BYTES / 3);
    List<String> keys = new ArrayList<>(LOOKALIKES);
    keys.addAll(List.of(longest + "a", longest + "b"));
    keys.forEach(key -> createRecord(kit.records(0), key, "of " + key));
    for (String key : keys) {
      assertThat(kit.records(1).read(key).entry())
          .extracting(Entry::key, Entry::value)
          .containsExactly(key, "of " + key);
    }
  }

  @Test
  default void valuesComeBackAsTheyWere(Fixture kit) {
    String largest = "😀\n\"\\x".repeat(RecordStore.MAX_VALUE_BYTES / 8);
    List<String> values = List.of("", " ", "a\r\nb\n\n\t ", "'\\n' $1 ? %s \u0001", largest);
    for (int i = 0; i < values.size(); i++) {
      createRecord(kit.records(0), "key-" + i, values.get(i));
      assertThat(kit.records(1).read("key-" + i).entry())
          .extracting(Entry::value)
          .isEqualTo(values.get(i));
    }
  }

  @Test
  default void namespacesAreApart(Fixture kit) {
    createRecord(kit.records(0), "key", "ours");
    List<UnaryOperator<String>> renames =
        List.of(name -> name + "x", name -> name.toUpperCase(Locale.ROOT));
    for (UnaryOperator<String> rename : renames) {
      RecordStore other = kit.neighbour(rename).records(0);
      assertThat(other.read("key").entry()).isNull();
      assertThat(ScanTests.scanAll(other, "", 10)).isEmpty();
      createRecord(other, "key", "theirs");
    }
    assertThat(ScanTests.scanAll(kit.records(1), "", 10))
        .extracting(Entry::value)
        .containsOnly("ours");
  }

  @Test
  default void recordsAndLocksAreApart(Fixture kit) {
    String version = createRecord(kit.records(0), "name", "text");
    Contender holder = kit.contender("name").firing(kit.tick(1)).take();
    LockAdmin admin = kit.locker().admin();
    assertThat(admin.locks().map(LockStatus::name)).containsExactly("name");
    holder.succeed();
    admin.reset("name");
    admin.sweep();
    assertThat(admin.jobs()).isEmpty();
    assertThat(kit.records(1).read("name").entry()).isEqualTo(new Entry("name", "text", version));
  }

  @Test
  default void theTimeIsTheStoresAlsoWhenThereIsNoRecord(Fixture kit) {
    RecordStore records = kit.records(0);
    createRecord(records, "key", "text");
    Instant before = Instant.now().minus(records.clockPrecision()).minusSeconds(1);
    List<Optional<Instant>> times =
        Stream.of("key", "none").map(key -> Optional.ofNullable(records.read(key).time())).toList();
    assertThat(times.get(1).isPresent()).isEqualTo(times.get(0).isPresent());
    Instant after = Instant.now().plusSeconds(1);
    times.forEach(told -> told.ifPresent(time -> assertThat(time).isBetween(before, after)));
  }

  @Test
  default void racingCreationsHaveOneWinner(Fixture kit) throws Exception {
    for (int round = 0; round < 10; round++) {
      String key = "key-" + round;
      assertThat(inParallel(4, i -> kit.records(i).write(new Write(key, "by " + i, null))))
          .filteredOn(Optional::isPresent)
          .hasSize(1);
    }
  }

  @Test
  default void aContendedCounterLosesNoUpdate(Fixture kit) throws Exception {
    createRecord(kit.records(0), "counter", "0");
    inParallel(
        4,
        thread -> {
          RecordStore records = kit.records(thread);
          for (int added = 0; added < 20; ) {
            Entry old = requireNonNull(records.read("counter").entry());
            String next = Integer.toString(Integer.parseInt(old.value()) + 1);
            added += records.write(new Write("counter", next, old.version())).isPresent() ? 1 : 0;
          }
          return true;
        });
    assertThat(kit.records(1).read("counter").entry()).extracting(Entry::value).isEqualTo("80");
  }
}
