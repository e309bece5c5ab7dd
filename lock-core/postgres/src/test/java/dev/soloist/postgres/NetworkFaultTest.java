package dev.soloist.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Firing;
import dev.soloist.Holder;
import dev.soloist.Lease;
import dev.soloist.LockEvent;
import dev.soloist.LockOptions;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.servers.TcpProxy;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.StoreUrl;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.StreamHandler;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

@Execution(ExecutionMode.CONCURRENT)
class NetworkFaultTest extends StoreTestBase {
  private static final LockOptions SHORT = LockOptions.defaults().withLease(Duration.ofSeconds(6));

  private final TcpProxy proxy = closeLater(TcpProxy.to(SERVER));

  @Test
  void renewalResumesAfterABriefOutage() {
    CountDownLatch failed = new CountDownLatch(1);
    Locker locker =
        closeLater(
            Locker.builder(url(proxy.url()))
                .listener(
                    event -> {
                      if (event.type() == LockEvent.Type.RENEWAL_FAILED) {
                        proxy.heal();
                        failed.countDown();
                      }
                    })
                .build());
    Lease lease =
        locker.acquire("report", LockOptions.defaults().withLease(Duration.ofSeconds(12)));

    proxy.cut();
    eventually().until(() -> failed.getCount() == 0);
    String healed = sql("select clock_timestamp()");

    eventually()
        .until(
            () ->
                sql("select expires_at > timestamptz '" + healed + "' + '12 s' from $S.locks")
                    .equals("t"));
    assertThat(lease.isHeld()).isTrue();
  }

  @ParameterizedTest
  @CsvSource({"LEASES, cut", "LEASES, silent", "ADVISORY, silent"})
  void aHolderThatIsCutOffIsToldBeforeItsSuccessorStarts(Kind kind, String fault) {
    String bound = kind == Kind.ADVISORY ? "sessionTimeout=6s" : "maxConnections=3";
    Locker cutOff = lockerAt(kind.url(proxy.url()), bound);
    Locker other = locker(kind);
    other.acquire("other").close();
    Lease first =
        cutOff.acquire(
            "report",
            kind == Kind.ADVISORY ? LockOptions.defaults().withLease(Duration.ofHours(1)) : SHORT);
    AtomicBoolean told = new AtomicBoolean();
    first.onLost(() -> told.set(true));

    if (fault.equals("cut")) {
      proxy.cut();
    } else {
      proxy.silent();
    }
    // Less than the default lease and session timeout, so only the bounds above can explain it.
    Lease second = other.acquire("report", LockOptions.defaults().withWait(Duration.ofSeconds(20)));

    assertThat(first.isHeld()).isFalse();
    assertThat(second.token()).isGreaterThan(first.token());
    eventually().untilTrue(told);

    proxy.heal();
    first.close();
    eventually()
        .ignoreException(LockStoreException.class)
        .until(() -> cutOff.tryAcquire("again").isPresent());
    assertThat(cutOff.admin().inspect("report").holders())
        .extracting(Holder::token)
        .containsExactly(second.token());
  }

  @ParameterizedTest
  @EnumSource
  void afterALostReplyOneReleaseFreesTheLock(Kind kind) {
    Locker locker = lockerAt(kind.url(proxy.url()));
    locker.acquire("report").close();

    proxy.dropNextReplyTo("report");
    Lease lease = locker.acquire("report", LockOptions.defaults().withPermits(2));

    assertThat(proxy.droppedReplies()).isPositive();
    assertThat(locker.admin().inspect("report").holders())
        .extracting(Holder::token)
        .containsExactly(lease.token());
    lease.close();
    assertThat(locker(kind).tryAcquire("report")).isPresent();
  }

  @ParameterizedTest
  @EnumSource
  void aFiringWhoseReplyIsLostRunsOnce(Kind kind) {
    Locker locker = lockerAt(kind.url(proxy.url()));
    locker.acquire("report").close();
    List<Integer> attempts = new ArrayList<>();

    proxy.dropNextReplyTo("report");
    locker.jobs().run("report", Firing.at(TICK), lease -> attempts.add(lease.attempt()));
    locker(kind).jobs().run("report", Firing.at(TICK), lease -> attempts.add(lease.attempt()));

    assertThat(proxy.droppedReplies()).isPositive();
    assertThat(attempts).containsExactly(1);
  }

  @ParameterizedTest
  @EnumSource
  void aReleaseWhoseReplyIsLostCountsAsALossOnlyIfTheLockLivedWithTheConnection(Kind kind) {
    Locker locker = lockerAt(kind.url(proxy.url()));
    Lease lease = locker.acquire("report", LockOptions.defaults().withLease(Duration.ofHours(1)));

    proxy.dropNextReplyTo("report");
    lease.close();

    assertThat(proxy.droppedReplies()).isPositive();
    assertThat(lease.isLost()).isEqualTo(kind == Kind.ADVISORY);
    assertThat(locker(kind).tryAcquire("report", WAIT)).isPresent();
  }

  @Test
  void hintsFlowAgainAfterTheLinkWasCut() {
    // Other tests' releases in the default namespace would arrive as spurious hints.
    String own = "namespace=" + schema;
    LockStore holder = store(Kind.LEASES, own);
    LockStore waiter = closeLater(LockStore.open(StoreUrl.parse(url(proxy.url(), own))));
    AtomicInteger hints = new AtomicInteger();
    holder.acquire(request("report", "a", false));
    closeLater(waiter.watch("report", hints::incrementAndGet));
    eventually().untilAsserted(() -> assertThat(hints).hasValue(1));

    proxy.cut();
    proxy.heal();
    eventually().untilAsserted(() -> assertThat(hints).hasValue(2));
    waiter.acquire(request("report", "b", true));
    holder.release(release("report", "a"));

    eventually().untilAsserted(() -> assertThat(hints).hasValue(3));
  }

  @Test
  void holdersHearOfTheirSessionsEndBeforeALogThatMayStall() {
    LockStore store =
        closeLater(LockStore.open(StoreUrl.parse(url(Kind.ADVISORY.url(proxy.url())))));
    List<String> heard = new CopyOnWriteArrayList<>();
    Handler handler =
        new StreamHandler() {
          @Override
          public synchronized void publish(LogRecord line) {
            if (Arrays.toString(line.getParameters()).contains(":" + proxy.port() + "/")) {
              heard.add("log");
            }
          }
        };
    Logger log = Logger.getLogger("dev.soloist.postgres");
    log.addHandler(handler);
    closeLater(() -> log.removeHandler(handler));
    store.reportLossesTo(heard::add);
    store.acquire(request("report", "holder", false));

    proxy.cut();

    eventually().until(() -> heard.size() == 2);
    assertThat(heard).containsExactly("holder", "log");
  }
}
