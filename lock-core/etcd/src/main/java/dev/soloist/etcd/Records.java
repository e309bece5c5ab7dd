package dev.soloist.etcd;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.soloist.Holder;
import dev.soloist.LockStoreException;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.JobLedger;
import dev.soloist.spi.Ledger;
import dev.soloist.spi.Ledger.Seat;
import dev.soloist.spi.LedgerText;
import dev.soloist.spi.Settings;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.KeyValue;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * The values of keys, as {@link LedgerText}. A token is the revision of the transaction that writes
 * the record, and so is not known to the writer: the text then says {@code token=revision}.
 */
final class Records {
  /** The token of a grant that is yet to be written. */
  static final long PENDING_TOKEN = 0;

  private static final String BY_REVISION = "\ntoken=revision\n";
  private static final String KEPT_FOR = "kept for ";

  private Records() {}

  /** Returns the record of a new holder or waiter. */
  static ByteSequence holder(AcquireRequest request, Instant now) {
    Holder holder =
        new Holder(
            request.holderId(), request.mode(), PENDING_TOKEN, request.owner(), now, null, false);
    return seat(request.name(), new Seat(holder, now, ""));
  }

  /** Returns the record of a holder that has gone, and keeps the name taken for a while. */
  static ByteSequence released(String name, Holder was, Duration keepFor, Instant now) {
    Instant end = now.plus(keepFor);
    Holder holder =
        new Holder(was.id(), was.mode(), was.token(), was.owner(), was.acquiredAt(), end, true);
    return seat(name, new Seat(holder, end, KEPT_FOR + keepFor));
  }

  static ByteSequence job(String name, JobLedger job) {
    Ledger ledger = new Ledger(name);
    ledger.job().load(job.isPaused(), job.runs(), job.replacedRuns());
    return write(ledger);
  }

  /**
   * Returns the value of a delay's key. It is for people: the store asks only if the key exists.
   */
  static ByteSequence delay(Duration delay) {
    return Keys.bytes("format=1\ndelay=" + delay + "\n");
  }

  static void checkDelay(KeyValue stored) {
    LedgerText.checkFormat(stored.getValue().toString(UTF_8), where(stored));
  }

  static Entry readEntry(KeyValue stored) {
    List<Seat> seats = read(stored, stored.getCreateRevision()).seats();
    if (seats.size() != 1) {
      throw damaged(stored, "it must name one holder");
    }
    Seat seat = seats.get(0);
    try {
      String keepFor = seat.holder().released() ? seat.process().replace(KEPT_FOR, "") : "0";
      return new Entry(stored, seat, Settings.duration("the time kept", keepFor));
    } catch (IllegalArgumentException e) {
      throw damaged(stored, String.valueOf(e.getMessage()));
    }
  }

  /** Every rewrite fills in pending tokens, so one that is left belongs to the last write. */
  static JobLedger readJob(KeyValue stored) {
    return read(stored, stored.getModRevision()).job();
  }

  static LockStoreException damaged(KeyValue stored, String why) {
    return LockStoreException.refused(
        where(stored)
            + " is damaged ("
            + why
            + ") and was left as it is. Remove it with 'etcdctl del'.",
        null);
  }

  private static ByteSequence seat(String name, Seat seat) {
    Ledger ledger = new Ledger(name);
    ledger.load(seat);
    return write(ledger);
  }

  private static ByteSequence write(Ledger ledger) {
    return Keys.bytes(LedgerText.write(ledger).replace(token(PENDING_TOKEN), BY_REVISION));
  }

  private static Ledger read(KeyValue stored, long revision) {
    String text = stored.getValue().toString(UTF_8);
    return LedgerText.read(text.replace(BY_REVISION, token(revision)), where(stored));
  }

  private static String token(long token) {
    return "\ntoken=" + token + "\n";
  }

  static String where(KeyValue stored) {
    return "The etcd key '" + Settings.printable(stored.getKey().toString(UTF_8)) + "'";
  }
}
