package dev.soloist.redis;

import static dev.soloist.redis.Support.eventually;
import static dev.soloist.redis.Support.patient;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Firing;
import dev.soloist.Lease;
import dev.soloist.LockMode;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import dev.soloist.Owner;
import dev.soloist.RunRecord;
import dev.soloist.servers.RedisServer;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.Release;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.params.SetParams;

/** The server's clock was a day ahead for a moment, and is right again. */
@Execution(ExecutionMode.CONCURRENT)
class ClockAheadTest {
  private static final Duration DAY = Duration.ofDays(1);
  private static final Pattern MICROSECONDS = Pattern.compile("(?<==|^)\\d{16}\\b");
  private static final String KEY = "soloist:default:lock:name";

  @AutoClose private final RedisServer server = RedisServer.launch();
  @AutoClose private final LockStore store = Support.store(patient(server.url()));
  @AutoClose private final Locker locker = Locker.open(patient(server.url()));

  @AutoClose
  private final Jedis redis =
      new Jedis(new HostAndPort(server.host(), server.port()), Support.PATIENT_CLIENT);

  @Test
  void aDeadHolderLosesItsLockWithinALeaseAndTokensStillRise() {
    long token = Support.take(store, "name") + DAY.toNanos() / 1000;
    // A lease of one second, set afterwards so that it cannot run out before the clock steps.
    long expiry =
        Long.parseLong(redis.get(KEY).replaceFirst("(?s).*acquired=(\\d+).*", "$1")) + 1_000_000;
    redis.set(
        KEY,
        redis.get(KEY).replaceFirst("expires=\\d+", "expires=" + expiry),
        SetParams.setParams().keepTtl());
    recordADayAhead();

    try (Lease next =
        locker.acquire("name", LockOptions.defaults().withWait(Duration.ofSeconds(60)))) {
      assertThat(next.token()).isGreaterThan(token);
      token = next.token();
    }
    assertThat(redis.exists(KEY)).isFalse();
    assertThat(Support.take(store, "name")).isGreaterThan(token);
  }

  @Test
  void aLiveHolderKeepsItsWholeLeaseAndTheKeyExpiresWithIt() {
    Support.take(store, "name");
    recordADayAhead();

    assertThat(locker.tryAcquire("name")).isEmpty();

    assertThat(Duration.ofMillis(redis.pttl(KEY)))
        .isBetween(Support.LONG.dividedBy(2), Support.LONG);
    assertThat(store.correctFutureTimes("name")).isFalse();
    assertThat(store.renew(Support.renewals(List.of("name"))).validFor()).containsKey("name");
    assertThat(Support.free(store, "name")).isTrue();
  }

  @Test
  void aMinimumHoldThatBeganAfterTheClockCameBackIsNotCutShort() {
    Support.take(store, "name");
    recordADayAhead();
    store.release(new Release("name", "name", Support.LONG, null, null));

    assertThat(store.correctFutureTimes("name")).isTrue();
    assertThat(locker.tryAcquire("name")).isEmpty();
  }

  @Test
  void aFixedDelayJobIsDueAfterItsDelay() {
    Firing next = Firing.fixedDelay(Duration.ofMillis(200));
    assertThat(locker.jobs().run("name", next, lease -> {}).ran()).isTrue();
    recordADayAhead();
    RunRecord ahead = store.inspect("name").runs().get(0);

    eventually().until(() -> locker.jobs().run("name", next, lease -> {}).ran());

    assertThat(store.inspect("name").runs().get(0).token()).isGreaterThan(ahead.token());
  }

  @Test
  void aCorrectionKeepsTheClaimAndThePause() {
    locker.jobs().run("name", Firing.manual(), lease -> {});
    store.setPaused("name", true);
    recordADayAhead();
    RunRecord ahead = store.inspect("name").runs().get(0);

    assertThat(store.correctFutureTimes("name")).isTrue();

    RunRecord run = store.inspect("name").runs().get(0);
    assertThat(run.finishedAt()).isEqualTo(run.startedAt()).isBefore(store.ping().orElseThrow());
    assertThat(run)
        .usingRecursiveComparison()
        .ignoringFields("startedAt", "finishedAt")
        .isEqualTo(ahead);
    assertThat(store.inspect("name").paused()).isTrue();
    assertThat(redis.pttl(KEY)).isEqualTo(-1);
  }

  @Test
  void aWriterThatWaitedThenKeepsNoReaderOut() {
    assertThat(ask("reader", LockMode.SHARED)).isInstanceOf(AcquireResult.Granted.class);
    assertThat(ask("writer", LockMode.EXCLUSIVE)).isInstanceOf(AcquireResult.Busy.class);
    assertThat(redis.get(KEY)).contains("waiter=writer");
    recordADayAhead();

    assertThat(ask("next reader", LockMode.SHARED)).isInstanceOf(AcquireResult.Granted.class);
  }

  private AcquireResult ask(String id, LockMode mode) {
    Owner owner = new Owner("host", 1, null, null);
    return store.acquire(
        new AcquireRequest("name", id, mode, owner, Support.LONG, Duration.ZERO, true, null));
  }

  /** Makes times, tokens and the expiry of keys what that clock would have made them. */
  private void recordADayAhead() {
    for (String key : redis.keys("*")) {
      long millisToLive = redis.pttl(key);
      redis.set(
          key,
          MICROSECONDS
              .matcher(redis.get(key))
              .replaceAll(
                  time -> Long.toString(Long.parseLong(time.group()) + DAY.toNanos() / 1000)));
      if (millisToLive > 0) {
        redis.pexpire(key, millisToLive + DAY.toMillis());
      }
    }
  }
}
