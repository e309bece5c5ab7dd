package dev.soloist.bench;

import dev.soloist.Locker;
import dev.soloist.servers.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;

/** The time from a holder's call to release until a waiter on another client has the lock. */
final class HandOff {
  private static final Duration WARM_UP = Duration.ofSeconds(8);
  private static final int ROUNDS = 500;

  private HandOff() {}

  private record Pair(String name, Lock holder, Lock waiter, Samples millis) {
    Pair(String name, Supplier<Lock> client) {
      this(name, client.get(), client.get(), new Samples());
    }
  }

  static void report(Resources open) throws Exception {
    RedisServer redis = open.add(RedisServer.launch());
    List<Pair> pairs =
        List.of(
            new Pair("Soloist", () -> open.add(Locker.open(redis.url())).asLock("soloist")),
            new Pair(
                "Redisson, fenced",
                () -> RedisContenders.redisson(redis, open).getFencedLock("redisson")),
            new Pair(
                "Spring Integration, pub/sub",
                () -> RedisContenders.registry(redis, open).obtain("spring")));
    ExecutorService waiters = Executors.newSingleThreadExecutor();
    open.onClose(waiters::shutdown);
    for (Pair pair : pairs) {
      for (long start = System.nanoTime(); System.nanoTime() - start < WARM_UP.toNanos(); ) {
        once(pair, waiters, 1);
      }
    }
    for (int round = 0; round < ROUNDS; round++) {
      for (Pair pair : pairs) {
        pair.millis().values().add(once(pair, waiters, 10));
      }
    }
    Table.begin("Hand-off to a waiter on Redis", "", "Median", "99th percentile");
    pairs.forEach(
        pair ->
            Table.row(
                "%s | %.2f ms | %.2f ms",
                pair.name(), pair.millis().median(), pair.millis().quantile(0.99)));
  }

  private static double once(Pair pair, ExecutorService waiters, int holdMillis) throws Exception {
    Contender.require(pair.holder().tryLock(10, TimeUnit.SECONDS));
    Future<Long> acquired =
        waiters.submit(
            () -> {
              Contender.require(pair.waiter().tryLock(60, TimeUnit.SECONDS));
              long now = System.nanoTime();
              pair.waiter().unlock();
              return now;
            });
    Thread.sleep(holdMillis);
    long released = System.nanoTime();
    pair.holder().unlock();
    return (acquired.get() - released) / 1e6;
  }
}
