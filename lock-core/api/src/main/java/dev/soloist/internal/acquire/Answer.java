package dev.soloist.internal.acquire;

import dev.soloist.internal.lease.StoreLease;
import dev.soloist.spi.AcquireResult;

/** How a request for a lock ended. */
public sealed interface Answer {
  record Got(StoreLease lease) implements Answer {}

  record Refused(AcquireResult result) implements Answer {}

  record Closed() implements Answer {}
}
