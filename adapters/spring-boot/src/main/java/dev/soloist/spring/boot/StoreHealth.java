package dev.soloist.spring.boot;

import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import java.util.LinkedHashMap;
import java.util.Map;

/** Whether a lock can be taken now. The store's timeout bounds each of the two calls. */
record StoreHealth(String status, Map<String, Object> details) {

  static StoreHealth of(Locker locker) {
    Map<String, Object> details = new LinkedHashMap<>();
    details.put("store", locker.admin().describe());
    details.put("heldLeases", locker.heldLeases());
    try {
      locker.admin().probe();
      return new StoreHealth("UP", details);
    } catch (LockStoreException e) {
      details.put("error", String.valueOf(e.getMessage()));
      return new StoreHealth("DOWN", details);
    }
  }
}
