package dev.soloist.file;

import static dev.soloist.file.Steps.release;
import static dev.soloist.file.Steps.take;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.LockMode;
import dev.soloist.LockStoreException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class FileLockStoreTest extends FolderStoreTests {
  @Override
  String scheme() {
    return "file";
  }

  @Test
  void processFrozenWithinAStepFailsOthersOnThatNameOnly() throws Exception {
    FolderStore store = open("file:" + dir + "?timeout=200ms");
    try (Replica stalled = new Replica(url())) {
      assertThat(stalled.ask("stall job a")).isEqualTo("found it free");
      assertThatThrownBy(() -> take(store, "job", "b"))
          .isInstanceOf(LockStoreException.class)
          .hasMessageContaining("frozen process");
      assertThat(take(store, "other", "c")).isPositive();
      assertThat(Long.parseLong(stalled.ask("go on"))).isPositive();
      assertThat(take(store, "job", "b")).isZero();
    }
  }

  @Test
  void forcedReleaseNamesTheProcessToEndAndThenEndsAMinimumHold() throws Exception {
    FolderStore store = open();
    try (Replica holder = new Replica(url())) {
      holder.take("job a exclusive 1s 1h");
      assertThatThrownBy(() -> store.evict("job"))
          .isInstanceOf(LockStoreException.class)
          .hasMessageContaining("pid " + holder.pid());
    }
    assertThat(take(store, "job", "b")).isZero();
    assertThat(store.evict("job")).isEqualTo(1);
    assertThat(take(store, "job", "b")).isPositive();
  }

  @Test
  void deletedRecordDoesNotLetAWriterPastAReader() throws Exception {
    FolderStore store = open();
    for (String id : List.of("a", "b")) {
      take(store, Steps.request("doc", id, LockMode.SHARED, Steps.LEASE, Duration.ZERO, null));
    }
    release(store, "doc", "a");
    Files.delete(dir.resolve("doc.record"));
    assertThat(take(open(), "doc", "c")).isZero();
    release(store, "doc", "b");
    assertThat(take(open(), "doc", "c")).isPositive();
  }

  @Test
  void otherCodeThatLocksTheFileIsBusyAndKeepsItsLock() throws Exception {
    FolderStore store = open();
    try (FileChannel foreign = FileChannel.open(dir.resolve("job.lock"), CREATE, WRITE);
        Replica other = new Replica(url())) {
      foreign.lock();
      assertThat(take(store, "job", "a")).isZero();
      assertThat(take(store, "job", "a")).isZero();
      assertThat(other.take("job b")).isZero();
    }
    assertThat(take(store, "job", "a")).isPositive();
  }

  @Test
  void askingAboutAnUnusedNameLeavesNoFile() {
    FolderStore store = open();
    assertThat(store.inspect("job").holders()).isEmpty();
    assertThat(release(store, "job", "a")).isFalse();
    assertThat(dir).isEmptyDirectory();
  }
}
