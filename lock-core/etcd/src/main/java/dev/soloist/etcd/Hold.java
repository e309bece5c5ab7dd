package dev.soloist.etcd;

import io.etcd.jetcd.ByteSequence;
import java.time.Duration;

/**
 * What a store remembers of a grant that it made, so that it can release it without reading first.
 *
 * @param value the key's value, which names the holder and so tells it from any successor
 * @param lease the lease that the key was last confirmed on
 * @param delay the job's fixed delay, which starts again when the run ends; else zero
 */
record Hold(ByteSequence key, ByteSequence value, EtcdLease lease, Duration delay) {
  Hold on(EtcdLease next) {
    return new Hold(key, value, next, delay);
  }
}
