package dev.soloist.internal.record;

import dev.soloist.LockStoreException;
import dev.soloist.spi.LedgerText;
import dev.soloist.spi.RecordStore;
import java.time.Duration;
import java.util.function.LongSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One record that is at or above the last token of every deleted record, so that tokens still rise
 * after the store's clock is set back.
 */
final class TokenFloor {
  static final String KEY = "locks-token-floor";
  private static final Pattern TEXT = Pattern.compile("(?s)format=1\nfloor=(\\d{1,18})\n(.*)");
  private static final long TRUSTED_FOR = Duration.ofSeconds(1).toNanos();

  private record Known(long floor, @Nullable String version, String tail, long askedAt) {}

  private final RecordStore store;
  private final LongSupplier nanoTime;
  private volatile @Nullable Known known;

  TokenFloor(RecordStore store, LongSupplier nanoTime) {
    this.store = store;
    this.nanoTime = nanoTime;
  }

  long get() {
    Known last = known;
    boolean recent = last != null && nanoTime.getAsLong() - last.askedAt() < TRUSTED_FOR;
    return (last != null && recent ? last : read()).floor();
  }

  /**
   * Makes the floor at least the token, and returns false if another write came first.
   *
   * @param headroom added when it has to be raised, so that the next deletes need no write
   */
  boolean raiseTo(long token, long headroom) {
    Known last = known;
    if (last == null || last.floor() < token) {
      last = read();
    }
    if (last.floor() >= token) {
      return true;
    }
    String text = "format=1\nfloor=" + (token + headroom) + "\n" + last.tail();
    return store.write(new RecordStore.Write(KEY, text, last.version())).isPresent();
  }

  private Known read() {
    long askedAt = nanoTime.getAsLong();
    RecordStore.Entry entry = store.read(KEY).entry();
    Known read = new Known(0, null, "", askedAt);
    if (entry != null) {
      String where = "The record '" + KEY + "' in " + store;
      LedgerText.checkFormat(entry.value(), where);
      Matcher parts = TEXT.matcher(entry.value());
      if (!parts.matches()) {
        throw LockStoreException.refused(
            where + " is damaged and was left as it is. Repair it, or remove it.", null);
      }
      read = new Known(Long.parseLong(parts.group(1)), entry.version(), parts.group(2), askedAt);
    }
    known = read;
    return read;
  }
}
