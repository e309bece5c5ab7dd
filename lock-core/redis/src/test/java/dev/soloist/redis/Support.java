package dev.soloist.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Finding;
import dev.soloist.LockMode;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.Owner;
import dev.soloist.servers.RedisServer;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.Release;
import dev.soloist.spi.Renewal;
import dev.soloist.spi.Settings;
import dev.soloist.spi.StoreUrl;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.Semaphore;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.RedisProtocol;

/** What the tests of this module share. */
final class Support {
  /** Outlasts any test. */
  static final Duration LONG = Duration.ofMinutes(10);

  /** What the manual tells operators to allow. */
  static final String PRIVILEGES =
      "~soloist:* resetchannels &soloist:* +eval +evalsha +get +set +del +time +publish +subscribe +unsubscribe +scan";

  static final JedisClientConfig PATIENT_CLIENT =
      DefaultJedisClientConfig.builder()
          .protocol(RedisProtocol.RESP2)
          .timeoutMillis(30_000)
          .build();

  static final RedisOptions OPTIONS =
      new RedisOptions("default", Duration.ofSeconds(30), OptionalInt.empty(), 4, Settings.FOREVER);

  private Support() {}

  static ConditionFactory eventually() {
    return Awaitility.await()
        .dontCatchUncaughtExceptions()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(25))
        .atMost(Duration.ofSeconds(90));
  }

  /** Adds parameters, and a time limit that a busy machine keeps. */
  static String patient(String url, String... parameters) {
    return url + "?timeout=30s&" + String.join("&", parameters);
  }

  static LockStore store(String url) {
    return LockStore.open(StoreUrl.parse(url));
  }

  /** Takes a name through the store alone, under the name as holder id, so that nothing renews. */
  static long take(LockStore store, String name) {
    Owner owner = new Owner("host", 1, null, null);
    AcquireResult result =
        store.acquire(
            new AcquireRequest(
                name, name, LockMode.EXCLUSIVE, owner, LONG, Duration.ZERO, false, null));
    assertThat(result).isInstanceOf(AcquireResult.Granted.class);
    return ((AcquireResult.Granted) result).token();
  }

  static void assertHeldBack(ThrowingCallable grant) {
    assertThatThrownBy(grant)
        .isInstanceOf(LockStoreException.class)
        .hasMessageContaining("held back");
  }

  static boolean free(LockStore store, String name) {
    return store.release(new Release(name, name, Duration.ZERO, null, null));
  }

  static List<Renewal> renewals(List<String> names) {
    return names.stream().map(name -> new Renewal(name, name, LONG, Duration.ZERO)).toList();
  }

  static List<String> names(int count) {
    return IntStream.range(0, count).mapToObj(i -> "name-" + i).toList();
  }

  /** Requires that a watch starts to flow, and then hears of a release. */
  static void assertHintsFlow(LockStore store, String name) {
    Semaphore hints = new Semaphore(0);
    LockStore.Watch watch = store.watch(name, hints::release);
    eventually().until(hints::tryAcquire);
    take(store, name);
    hints.drainPermits();
    free(store, name);
    eventually().until(hints::tryAcquire);
    watch.close();
  }

  /** Creates a record, and returns its version. */
  static String create(RecordStore records, String key) {
    return records.write(new RecordStore.Write(key, "text", null)).orElseThrow();
  }

  static List<String> scanKeys(RecordStore records, String prefix) {
    List<String> keys = new ArrayList<>();
    String cursor = null;
    do {
      RecordStore.Page page = records.scan(prefix, cursor, 100);
      page.entries().forEach(entry -> keys.add(entry.key()));
      cursor = page.next();
    } while (cursor != null);
    return keys;
  }

  /** Requires that records with these keys are created, listed, changed, read and deleted. */
  static void assertRecordsWork(LockStore store, List<String> keys) {
    RecordStore records = store.records().orElseThrow();
    List<String> versions = keys.stream().map(key -> create(records, key)).toList();
    assertThat(scanKeys(records, "")).containsExactlyInAnyOrderElementsOf(keys);
    for (int i = 0; i < keys.size(); i++) {
      String key = keys.get(i);
      assertThat(records.write(new RecordStore.Write(key, "again", null))).isEmpty();
      String next = records.write(new RecordStore.Write(key, "new", versions.get(i))).orElseThrow();
      assertThat(records.read(key).entry()).isEqualTo(new RecordStore.Entry(key, "new", next));
      assertThat(records.delete(key, next)).isTrue();
      assertThat(records.read(key).entry()).isNull();
    }
  }

  static Finding finding(Locker locker, String check) {
    List<Finding> all = locker.admin().diagnose();
    return all.stream()
        .filter(finding -> finding.check().equals(check))
        .findFirst()
        .orElseThrow(() -> new AssertionError("No " + check + " in " + all));
  }

  /** Returns the number after a label in INFO, or 0 if the label is missing. */
  static long info(RedisServer server, String label) {
    Matcher line =
        Pattern.compile("(?m)^" + label + "[:=](\\d+)").matcher(server.cli("INFO", "everything"));
    return line.find() ? Long.parseLong(line.group(1)) : 0;
  }

  static String version(RedisServer server) {
    return server.cli("INFO", "server").replaceFirst("(?s).*redis_version:(\\S+).*", "$1");
  }

  /** Counts calls of loaded scripts, and so leaves out the checks, which send their source. */
  static long scriptCalls(RedisServer server) {
    return info(server, "cmdstat_evalsha:calls");
  }

  static long connections(RedisServer server) {
    return server.cli("CLIENT", "LIST").lines().filter(l -> l.contains(" name=soloist ")).count();
  }
}
