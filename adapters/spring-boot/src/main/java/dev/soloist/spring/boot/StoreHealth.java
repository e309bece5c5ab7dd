package dev.soloist.spring.boot;

import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import java.util.LinkedHashMap;
import java.util.Map;

/** The result of one round trip to the store, which that store's timeout bounds. */
record StoreHealth(String status, Map<String, Object> details) {

  static StoreHealth of(Locker locker) {
    Map<String, Object> details = new LinkedHashMap<>();
    details.put("store", locker.admin().describe());
    details.put("heldLeases", locker.heldLeases());
    try {
      locker.admin().ping();
      return new StoreHealth("UP", details);
    } catch (LockStoreException e) {
      details.put("error", String.valueOf(e.getMessage()));
      return new StoreHealth("DOWN", details);
    }
  }
}
