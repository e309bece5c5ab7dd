package dev.soloist.internal.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.soloist.LockStoreException;
import dev.soloist.internal.support.Log;
import dev.soloist.spi.Ledger;
import dev.soloist.spi.LedgerText;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.Settings;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A name's ledger as it was read from a record.
 *
 * @param version null if the name has no record
 * @param tail what follows the ledger's last line. Later releases may add to a record there, and
 *     this one keeps it.
 */
record StoredLedger(Ledger ledger, @Nullable String version, String tail) {
  static final String PREFIX = "locks/";
  private static final String END = "\n\nend\n";

  static String key(String name) {
    return PREFIX + name;
  }

  /** Leaves out, with a warning, a record that cannot be read, so that it hides no other. */
  static List<StoredLedger> parseReadable(RecordStore.Page page, RecordStore store) {
    List<StoredLedger> readable = new ArrayList<>();
    for (RecordStore.Entry entry : page.entries()) {
      try {
        readable.add(parse(entry.key().substring(PREFIX.length()), entry, store));
      } catch (LockStoreException e) {
        Log.LOG.log(Level.WARNING, e.getMessage());
      }
    }
    return readable;
  }

  static StoredLedger parse(String name, RecordStore.@Nullable Entry entry, RecordStore store) {
    if (entry == null) {
      return new StoredLedger(new Ledger(name), null, "");
    }
    String text = entry.value();
    int end = text.contains(END) ? text.indexOf(END) + END.length() : text.length();
    String where = "The record " + Settings.quote(entry.key()) + " in " + store;
    Ledger ledger = LedgerText.read(text.substring(0, end), where);
    if (!ledger.name().equals(name)) {
      throw LockStoreException.refused(
          where + " belongs to the lock " + Settings.quote(ledger.name()) + ". Remove it.", null);
    }
    return new StoredLedger(ledger, entry.version(), text.substring(end));
  }

  boolean isUnused() {
    return ledger.isEmpty() && tail.isEmpty();
  }

  RecordStore.Write toWrite() {
    String text = LedgerText.write(ledger) + tail;
    if (text.length() > RecordStore.MAX_VALUE_BYTES / 3
        && text.getBytes(UTF_8).length > RecordStore.MAX_VALUE_BYTES) {
      throw LockStoreException.refused(
          "The record of "
              + Settings.quote(ledger.name())
              + " would pass "
              + RecordStore.MAX_VALUE_BYTES
              + " bytes, with "
              + ledger.seats().size()
              + " holders. Let fewer hold it at once.",
          null);
    }
    return new RecordStore.Write(key(ledger.name()), text, version, summary());
  }

  private String summary() {
    List<Ledger.Seat> seats = ledger.seats();
    return seats.isEmpty()
        ? ""
        : seats.get(0).holder().owner()
            + (seats.size() > 1 ? " and " + (seats.size() - 1) + " more" : "");
  }
}
