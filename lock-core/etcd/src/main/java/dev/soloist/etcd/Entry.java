package dev.soloist.etcd;

import dev.soloist.Holder;
import dev.soloist.spi.Ledger.Seat;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.KeyValue;
import java.time.Duration;

/**
 * The key of a holder or a waiter, with its record.
 *
 * @param keepFor for a released holder, how long after the release it keeps the name
 */
record Entry(KeyValue stored, Seat seat, Duration keepFor) {
  Holder holder() {
    return seat.holder();
  }

  ByteSequence key() {
    return stored.getKey();
  }

  boolean is(String holderId) {
    return holder().id().equals(holderId);
  }
}
