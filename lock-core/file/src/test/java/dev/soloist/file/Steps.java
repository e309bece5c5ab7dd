package dev.soloist.file;

import dev.soloist.LockMode;
import dev.soloist.Owner;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.Claim;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.Release;
import dev.soloist.spi.StoreUrl;
import java.time.Duration;
import java.time.Instant;

/** Short forms of a store's steps. */
final class Steps {
  static final Duration LEASE = Duration.ofMinutes(10);
  static final Duration PATIENCE = Duration.ofSeconds(60);

  private Steps() {}

  static FolderStore open(String url) {
    return (FolderStore) new FileStoreProvider().open(StoreUrl.parse(url));
  }

  static AcquireRequest request(
      String name, String id, LockMode mode, Duration lease, Duration minHold, Claim claim) {
    Owner owner = new Owner("test-host", ProcessHandle.current().pid(), null, null);
    return new AcquireRequest(name, id, mode, owner, lease, minHold, false, claim);
  }

  static AcquireRequest request(String name, String id) {
    return request(name, id, LockMode.EXCLUSIVE, LEASE, Duration.ZERO, null);
  }

  /** Returns the token, or 0 if the name is busy. */
  static long take(LockStore store, AcquireRequest request) {
    return tokenOf(store.acquire(request));
  }

  static long take(LockStore store, String name, String id) {
    return take(store, request(name, id));
  }

  static long tokenOf(AcquireResult result) {
    return result instanceof AcquireResult.Busy ? 0 : ((AcquireResult.Granted) result).token();
  }

  static boolean release(LockStore store, String name, String id) {
    return store.release(new Release(name, id, Duration.ZERO, null, null));
  }

  /** Waits until the file system's clock has moved on by this much. */
  static void outlast(LockStore store, Duration time) throws InterruptedException {
    Instant end = store.ping().orElseThrow().plus(time);
    while (!store.ping().orElseThrow().isAfter(end)) {
      Thread.sleep(20);
    }
  }
}
