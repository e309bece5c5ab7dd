package dev.soloist.spring.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Lease;
import dev.soloist.LockBusyException;
import dev.soloist.LockLostException;
import dev.soloist.LockOptions;
import dev.soloist.LossPolicy;
import dev.soloist.ManualClock;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.core.SpringVersion;

class LockingTest extends Application {
  static class Service {
    @DistributedLock(key = "k")
    public <T> T plain(Callable<T> body) throws Exception {
      return body.call();
    }

    @DistributedLock(key = "k", type = LockType.READ)
    public <T> T read(Callable<T> body) throws Exception {
      return body.call();
    }

    @DistributedLock(key = "k", type = LockType.WRITE)
    public <T> T write(Callable<T> body) throws Exception {
      return body.call();
    }

    @DistributedSemaphore(key = "k", permits = 2)
    public <T> T oneOfTwo(Callable<T> body) throws Exception {
      return body.call();
    }

    @DistributedSemaphore(key = "k", permitsString = "${permits: 1 }")
    public void configured() {}

    @DistributedLock(key = "k", leaseTime = "PT10S")
    public <T> T renewed(Callable<T> body) throws Exception {
      return body.call();
    }

    @DistributedLock(key = "k", leaseTime = "10s", autoRenew = false)
    public <T> T throwing(Callable<T> body) throws Exception {
      return body.call();
    }

    @DistributedLock(
        key = "k",
        leaseTime = "10 S",
        autoRenew = false,
        onLeaseExpired = LossPolicy.LOG)
    public <T> T logging(Callable<T> body) throws Exception {
      return body.call();
    }

    @DistributedLock(
        key = "k",
        leaseTime = "10s",
        autoRenew = false,
        onLeaseExpired = LossPolicy.IGNORE)
    public <T> T ignoring(Callable<T> body) throws Exception {
      return body.call();
    }
  }

  private Service service;

  @Override
  Clock clock() {
    return new ManualClock(Instant.EPOCH);
  }

  @BeforeEach
  void startService() {
    service = start(Service.class);
  }

  private boolean heldAfter(int seconds) {
    ((ManualClock) clock).advance(Duration.ofSeconds(seconds));
    return Lease.current().orElseThrow().isHeld();
  }

  @Test
  void runsOnTheIntendedSpring() {
    assertThat(SpringVersion.getVersion()).isEqualTo(System.getProperty("expected.spring.version"));
  }

  @Test
  void theLockIsHeldForTheCallAlone() throws Exception {
    assertThat(service.plain(() -> other.tryAcquire("k").isEmpty())).isTrue();
    assertThat(isHeld("k")).isFalse();
  }

  @Test
  void aCheckedExceptionPassesThroughAndReleases() {
    IOException failure = new IOException();
    assertThatThrownBy(
            () ->
                service.plain(
                    () -> {
                      throw failure;
                    }))
        .isSameAs(failure);
    assertThat(isHeld("k")).isFalse();
  }

  @Test
  void aBusyLockThrowsWithItsKey() {
    other.acquire("k");
    assertThatThrownBy(
            () ->
                service.plain(
                    () -> {
                      throw new AssertionError("ran");
                    }))
        .isInstanceOfSatisfying(LockBusyException.class, e -> assertThat(e.name()).isEqualTo("k"));
  }

  @Test
  void onlyTheHoldingThreadReenters() throws Exception {
    service.write(
        () -> {
          assertThat(service.plain(() -> service.read(() -> "inner"))).isEqualTo("inner");
          return assertThatThrownBy(() -> CompletableFuture.runAsync(service::configured).join())
              .hasCauseInstanceOf(LockBusyException.class);
        });
    assertThat(isHeld("k")).isFalse();
  }

  @Test
  void readersShareAndKeepAWriterOut() throws Exception {
    other.acquire("k", LockOptions.defaults().shared());
    assertThat(service.read(() -> holders("k"))).hasSize(2);
    assertThatThrownBy(() -> service.write(() -> 1)).isInstanceOf(LockBusyException.class);
  }

  @Test
  void aSemaphoreAdmitsItsNumber() throws Exception {
    LockOptions two = LockOptions.defaults().withPermits(2);
    other.acquire("k", two);
    assertThat(service.oneOfTwo(() -> service.oneOfTwo(() -> holders("k")))).hasSize(2);
    assertThatThrownBy(service::configured).hasMessageContaining("asks for 1");
    other.acquire("k", two);
    assertThatThrownBy(() -> service.oneOfTwo(() -> 1)).isInstanceOf(LockBusyException.class);
  }

  @Test
  void theLeaseIsRenewedByDefault() throws Exception {
    assertThat(service.renewed(() -> heldAfter(60))).isTrue();
  }

  @Test
  void anExpiredLeaseThrowsByDefault() throws Exception {
    assertThat(service.throwing(() -> heldAfter(5))).isTrue();
    assertThatThrownBy(() -> service.throwing(() -> heldAfter(11)))
        .isInstanceOf(LockLostException.class);
  }

  /** The locker logs a grant before it returns it, so a slow log stands in for any stall there. */
  @Test
  void aMethodDoesNotStartOnALeaseThatIsAlreadyLost() {
    Logger logger = Logger.getLogger("dev.soloist");
    AtomicBoolean first = new AtomicBoolean(true);
    logger.setLevel(Level.FINE);
    logger.setFilter(
        line -> {
          if (line.getMessage().contains("'k'") && first.getAndSet(false)) {
            ((ManualClock) clock).jump(Duration.ofSeconds(11));
          }
          return true;
        });
    AtomicBoolean ran = new AtomicBoolean();
    try {
      assertThatThrownBy(() -> service.ignoring(() -> ran.getAndSet(true)))
          .isInstanceOf(LockLostException.class);
    } finally {
      logger.setFilter(null);
      logger.setLevel(null);
    }
    assertThat(ran).isFalse();
  }

  @Test
  void anExpiredLeaseCanBeLoggedOrIgnored() throws Exception {
    try (Warnings warnings = new Warnings()) {
      assertThat(service.ignoring(() -> heldAfter(11))).isFalse();
      assertThat(warnings.lines).isEmpty();
      assertThat(service.logging(() -> heldAfter(11))).isFalse();
      assertThat(warnings.lines).singleElement().asString().contains("'k' lost");
    }
  }

  @Test
  void aFutureBehindATypeVariableIsReported() throws Exception {
    try (Warnings warnings = new Warnings()) {
      assertThat(service.plain(CompletableFuture<String>::new)).isNotDone();
      assertThat(warnings.lines).singleElement().asString().contains("plain()", "not locked");
    }
  }
}
