package dev.soloist.mongodb;

import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.soloist.Finding;
import dev.soloist.LockStoreException;
import dev.soloist.servers.MongoServer;
import dev.soloist.servers.Programs;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.StoreUrl;
import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** What the tests of this module share. */
final class Steps {
  private static MongoServer shared;

  private Steps() {}

  static void assumeInstalled() {
    assumeFalse(Programs.isLeftOut("mongod"), "mongod is not installed");
  }

  /** Returns a server that no test stops. It ends with the JVM. */
  static synchronized MongoServer sharedServer() {
    assumeInstalled();
    if (shared == null) {
      shared = MongoServer.launch();
    }
    return shared;
  }

  /** Returns the URL in a namespace, with a timeout that a busy machine does not reach. */
  static String patient(String url, String namespace) {
    return url + (url.contains("?") ? "&" : "?") + "timeout=30s&namespace=" + namespace;
  }

  static LockStore store(String url) {
    return LockStore.open(StoreUrl.parse(url));
  }

  static RecordStore records(String url) {
    return store(url).records().orElseThrow();
  }

  static Finding finding(RecordStore records, String check) {
    return records.diagnose().stream().filter(f -> f.check().equals(check)).findAny().orElseThrow();
  }

  /** Waits for a condition, through failures of the store. */
  static ConditionFactory eventually() {
    return Awaitility.await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .atMost(Duration.ofSeconds(90))
        .ignoreException(LockStoreException.class);
  }
}
