package dev.soloist.file;

import dev.soloist.LockStoreException;
import dev.soloist.spi.LedgerText;
import dev.soloist.spi.RecordStore;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The records of either store: one file for each key, in a subfolder that no lock uses. A file is
 * replaced by a rename, so only changes need a mutex.
 */
final class FolderRecords implements RecordStore {
  private static final Pattern TEXT =
      Pattern.compile("(?s)format=1\nkey=([^\n]+)\nversion=([^\n]+)\n\n(.*)\nend\n");

  private final FolderStore store;
  private final Folder folder;

  FolderRecords(FolderStore store, Path locks) {
    this.store = store;
    this.folder = new Folder(locks.resolve(".records"), FolderStore.DEFAULT_NAMESPACE, ".entry");
  }

  @Override
  public Read read(String key) {
    Instant now = store.ping().orElseThrow();
    return new Read(load(folder.recordOf(key)).orElse(null), now);
  }

  @Override
  public Optional<String> write(Write write) {
    String version = UUID.randomUUID().toString();
    String text =
        "format=1\nkey="
            + write.key()
            + "\nversion="
            + version
            + "\n\n"
            + write.value()
            + "\nend\n";
    return change(write.key(), write.expectedVersion(), text)
        ? Optional.of(version)
        : Optional.empty();
  }

  @Override
  public boolean delete(String key, String version) {
    return change(key, version, null);
  }

  @Override
  public Page scan(String prefix, @Nullable String cursor, int limit) {
    List<Path> files =
        store.onFiles(() -> folder.records(FileNames.stemPrefix(prefix), cursor, limit));
    return new Page(
        files.stream()
            .flatMap(this::loadIfReadable)
            .filter(entry -> entry.key().startsWith(prefix))
            .toList(),
        Folder.cursorAfter(files, limit));
  }

  /** Returns the longest timer tick of Linux, by which a file's time stamp can lag. */
  @Override
  public Duration clockPrecision() {
    return Duration.ofMillis(10);
  }

  @Override
  public String toString() {
    return store.toString();
  }

  /** Replaces the key's file, or removes it if the text is null, if it has the expected version. */
  private boolean change(String key, @Nullable String expectedVersion, @Nullable String text) {
    store.checkOpen();
    Path file = folder.recordOf(key);
    return store.underDirectoryMutex(
        folder,
        key,
        mutex -> {
          if (!Objects.equals(load(file).map(Entry::version).orElse(null), expectedVersion)) {
            return false;
          }
          try {
            if (text == null) {
              mutex.remove(file);
            } else {
              mutex.replace(file, text);
            }
          } catch (IOException e) {
            throw store.changeFailure(key, mutex, e);
          }
          return true;
        });
  }

  private Optional<Entry> load(Path file) {
    return store.onFiles(() -> Folder.readText(file)).map(text -> parse(file, text));
  }

  private Stream<Entry> loadIfReadable(Path file) {
    Optional<String> text = store.onFiles(() -> Folder.readText(file));
    try {
      return text.map(whole -> parse(file, whole)).stream();
    } catch (LockStoreException e) {
      System.getLogger("dev.soloist.file").log(System.Logger.Level.WARNING, e.getMessage());
      return Stream.empty();
    }
  }

  private Entry parse(Path file, String text) {
    LedgerText.checkFormat(text, Messages.path(file));
    Matcher parts = TEXT.matcher(text);
    if (!parts.matches() || !folder.recordOf(parts.group(1)).equals(file)) {
      throw Folder.damaged(file, "it is not a whole record of its key");
    }
    return new Entry(parts.group(1), parts.group(3), parts.group(2));
  }
}
