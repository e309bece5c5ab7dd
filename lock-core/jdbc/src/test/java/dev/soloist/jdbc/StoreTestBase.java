package dev.soloist.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.StoreUrl;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;

/** Opens stores, and closes what a test opened. */
abstract class StoreTestBase {
  static final Duration PATIENCE = Duration.ofSeconds(60);

  final ExecutorService threads = Executors.newCachedThreadPool();
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();

  <T extends AutoCloseable> T closeLater(T resource) {
    opened.push(resource);
    return resource;
  }

  LockStore store(String url) {
    // A busy build machine must not turn a slow call into a failed one.
    String patient = url.contains("timeout=") ? url : Product.with(url, "timeout=30s");
    return closeLater(LockStore.open(StoreUrl.parse(patient)));
  }

  RecordStore records(String url) {
    return store(url).records().orElseThrow();
  }

  Locker locker(String url) {
    return closeLater(Locker.builder(store(url)).build());
  }

  static LockStoreException assertRefused(ThrowingCallable call, String... words) {
    LockStoreException failure = catchThrowableOfType(LockStoreException.class, call);
    for (String word : words) {
      assertThat(failure).hasMessageContaining(word);
    }
    assertThat(failure.isInDoubt()).as("in doubt: %s", failure).isFalse();
    return failure;
  }

  /** InnoDB refreshes this view only after a tenth of a second in which nobody has read it. */
  static void awaitLockWaits(String url, int count) {
    String waits =
        "select count(*) from information_schema.innodb_trx where trx_state = 'LOCK WAIT'";
    await()
        .atMost(PATIENCE)
        .pollInterval(Duration.ofMillis(200))
        .until(() -> Product.sql(url, waits).equals(Integer.toString(count)));
  }

  static <T> List<T> results(List<Future<T>> futures) throws Exception {
    List<T> results = new ArrayList<>();
    for (Future<T> future : futures) {
      results.add(future.get());
    }
    return results;
  }

  @AfterEach
  void closeAll() throws Exception {
    threads.shutdownNow();
    for (AutoCloseable resource : opened) {
      resource.close();
    }
  }
}
