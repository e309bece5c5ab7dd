package dev.soloist.shedlock;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.soloist.Firing;
import dev.soloist.JobOptions;
import dev.soloist.JobRun;
import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.ManualClock;
import dev.soloist.MemoryLockStore;
import dev.soloist.spi.LockStore;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import net.javacrumbs.shedlock.core.ClockProvider;
import net.javacrumbs.shedlock.core.DefaultLockingTaskExecutor;
import net.javacrumbs.shedlock.core.LockAssert;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockExtender;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;
import net.javacrumbs.shedlock.provider.jdbctemplate.JdbcTemplateLockProvider;
import net.javacrumbs.shedlock.spring.annotation.SchedulerLock;
import net.javacrumbs.shedlock.support.KeepAliveLockProvider;
import net.javacrumbs.shedlock.support.LockException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The lease is the default one, of 30 seconds. */
class SoloistLockProviderTest {
  final ManualClock clock = new ManualClock(Instant.now());
  final LockStore store = new MemoryLockStore(clock);
  @AutoClose final Node node = new Node(store, clock);
  @AutoClose final Node other = new Node(store, clock);

  @Test
  void runsOnTheShedLockVersionThatTheBuildChose() {
    for (Class<?> type :
        List.of(LockProvider.class, SchedulerLock.class, JdbcTemplateLockProvider.class)) {
      assertThat(type.getProtectionDomain().getCodeSource().getLocation().getPath())
          .endsWith(System.getProperty("expected.shedlock.version") + ".jar");
    }
  }

  @Test
  void aPauseOfTheLocksNameRefusesItUntilItIsResumed() {
    other.locker.admin().pause("paused");
    assertThat(Node.isFree(node.provider, "paused")).isFalse();

    other.locker.admin().resume("paused");
    assertThat(Node.isFree(node.provider, "paused")).isTrue();
  }

  @Test
  void aLeaseThatIsLostWhileTheOldProviderAnswersIsNotHandedOver() {
    // ShedLock's suite never unlocks some of the locks that it takes on these threads.
    Optional<Lease> before = Lease.current();
    AtomicBoolean oldUnlocked = new AtomicBoolean();
    LockProvider slow =
        config -> {
          node.cutOff(true);
          clock.advance(ofMinutes(1));
          return Optional.of(() -> oldUnlocked.set(true));
        };

    assertThatThrownBy(
            () -> node.provider.alongside(slow).lock(Node.config("slow", ofHours(1), ZERO)))
        .isInstanceOf(LockException.class)
        .hasMessageContaining("before the work could start");
    assertThat(oldUnlocked).isTrue();
    assertThat(Lease.current()).isEqualTo(before);
  }

  @Test
  void aLiveHolderKeepsTheLockUntilLockAtMostForAndNoLonger() {
    SimpleLock lock = lock(ofHours(1), ZERO);

    clock.advance(ofMinutes(59));
    assertThat(isFree()).isFalse();
    clock.advance(ofSeconds(61));
    assertThat(isFree()).isTrue();
    assertThat(Thread.currentThread().isInterrupted()).isFalse();
    lock.unlock();
  }

  @Test
  void aCrashFreesATenHourLockInOneLease() {
    SimpleLock lock = lock(ofHours(10), ZERO);
    clock.advance(ofMinutes(5));

    node.cutOff(true);

    assertThat(isFree()).isFalse();
    clock.advance(ofSeconds(31));
    assertThat(isFree()).isTrue();
    lock.unlock();
  }

  @Test
  void aCrashDoesNotFreeTheLockBeforeLockAtLeastFor() {
    SimpleLock lock = lock(ofHours(10), ofMinutes(10));

    node.cutOff(true);

    clock.advance(ofMinutes(9));
    assertThat(isFree()).isFalse();
    clock.advance(ofSeconds(61));
    assertThat(isFree()).isTrue();
    lock.unlock();
  }

  @Test
  void lockAtLeastForCountsFromTheConfigurationsCreation() {
    Instant created = ClockProvider.now().minus(ofMinutes(6));
    node.provider
        .lock(new LockConfiguration(created, "job", ofHours(1), ofMinutes(10)))
        .orElseThrow()
        .unlock();

    clock.advance(ofMinutes(3));
    assertThat(isFree()).isFalse();
    clock.advance(ofSeconds(61));
    assertThat(isFree()).isTrue();
  }

  @Test
  void aLateUnlockLeavesTheSuccessorItsLockAndAHigherToken() {
    SimpleLock late = lock(ofMinutes(1), ZERO);
    Lease first = Lease.current().orElseThrow();
    clock.jump(ofMinutes(2));
    SimpleLock successor = other.provider.lock(Node.config("job", ofHours(1), ZERO)).orElseThrow();
    Lease second = Lease.current().orElseThrow();

    late.unlock();

    assertThat(Node.isFree(node.provider, "job")).isFalse();
    assertThat(first.isLost()).isTrue();
    assertThat(second.token()).isGreaterThan(first.token());
    successor.unlock();
  }

  @Test
  void aSecondUnlockIsAnError() {
    SimpleLock lock = lock(ofMinutes(1), ZERO);
    lock.unlock();

    assertThatIllegalStateException().isThrownBy(lock::unlock);
  }

  @Test
  void anotherThreadMayUnlock() {
    SimpleLock lock = lock(ofMinutes(1), ZERO);
    Lease lease = Lease.current().orElseThrow();

    CompletableFuture.runAsync(lock::unlock, task -> new Thread(task).start()).join();

    assertThat(isFree()).isTrue();
    assertThat(Lease.current()).isNotEqualTo(Optional.of(lease));
  }

  @Test
  void aTaskCanAssertExtendAndReadItsToken() {
    AtomicReference<Lease> seen = new AtomicReference<>();
    execute(
        () -> {
          LockAssert.assertLocked();
          seen.set(Lease.current().orElseThrow());
          clock.advance(ofSeconds(50));
          LockExtender.extendActiveLock(ofMinutes(10), ofMinutes(8));
          clock.advance(ofMinutes(5));
          assertThat(Lease.current()).hasValue(seen.get());
          assertThat(seen.get().isHeld()).isTrue();
        });

    assertThat(seen.get().name()).isEqualTo("shedlock:job");
    assertThat(Lease.current()).isNotEqualTo(Optional.of(seen.get()));
    clock.advance(ofSeconds(179));
    assertThat(isFree()).isFalse();
    clock.advance(ofSeconds(2));
    assertThat(isFree()).isTrue();
  }

  @Test
  void aFailedExtensionIsWhatTheCallerHearsOfAndNotTheFinalUnlock() {
    Runnable overrun =
        () -> {
          clock.advance(ofMinutes(2));
          LockExtender.extendActiveLock(ofMinutes(10), ZERO);
        };

    assertThatThrownBy(() -> execute(overrun))
        .isInstanceOf(LockExtender.LockCanNotBeExtendedException.class);
  }

  @Test
  void aKeepAliveCarriesTheLockPastLockAtMostFor() {
    AtomicReference<Runnable> keepAlive = new AtomicReference<>();
    ScheduledExecutorService timer =
        new ScheduledThreadPoolExecutor(1) {
          @Override
          public ScheduledFuture<?> scheduleAtFixedRate(
              Runnable task, long delay, long period, TimeUnit unit) {
            keepAlive.set(task);
            return schedule(() -> {}, 1, TimeUnit.DAYS);
          }
        };
    try {
      SimpleLock lock =
          new KeepAliveLockProvider(node.provider, timer)
              .lock(Node.config("job", ofMinutes(10), ZERO))
              .orElseThrow();
      for (int i = 0; i < 6; i++) {
        clock.advance(ofMinutes(5));
        CompletableFuture.runAsync(keepAlive.get(), timer).join();
      }

      assertThat(isFree()).isFalse();
      lock.unlock();
      assertThat(isFree()).isTrue();
    } finally {
      timer.shutdownNow();
    }
  }

  @Test
  void aStoreFailureIsShedLocksExceptionAndNeverBusy() {
    node.cutOff(true);

    assertThatThrownBy(() -> lock(ofMinutes(1), ZERO))
        .isInstanceOf(LockException.class)
        .hasMessageContainingAll("'job'", "connection refused")
        .hasCauseInstanceOf(LockStoreException.class);
  }

  @Test
  void aLockWhoseExtensionTheStoreMissedCanStillBeUnlocked() {
    SimpleLock lock = lock(ofMinutes(1), ZERO);
    node.cutOff(true);
    assertThatThrownBy(() -> lock.extend(ofHours(1), ZERO)).isInstanceOf(LockException.class);
    node.cutOff(false);

    lock.unlock();

    assertThat(isFree()).isTrue();
  }

  @Test
  void theLockersDefaultsDoNotChangeWhatShedLockMeans() {
    LockOptions defaults =
        LockOptions.defaults()
            .shared()
            .reentrant()
            .withWait(ofDays(1))
            .withAutoRenew(false)
            .withMinHold(ofDays(1));
    try (Locker odd = Locker.builder(store).clock(clock).defaults(defaults).build()) {
      LockProvider provider = new SoloistLockProvider(odd);
      SimpleLock lock = provider.lock(Node.config("job", ofHours(1), ZERO)).orElseThrow();
      clock.advance(ofMinutes(5));

      assertThat(Node.isFree(provider, "job")).isFalse();
      lock.unlock();
      assertThat(isFree()).isTrue();
    }
  }

  @Test
  void aLockAtMostForOfZeroIsRefusedAsItWouldGuardNothing() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> lock(ZERO, ZERO))
        .withMessageContaining("lockAtMostFor");
  }

  @Test
  void aRerunWaitsForTheCrashedRunsLock() throws Exception {
    JobOptions options = JobOptions.defaults().withLease(ofSeconds(3)).withMaxAttempts(2);
    Firing firing = Firing.at(clock.instant());
    JobRun crashed = node.locker.jobs().begin("job", firing, options, () -> {});
    SimpleLock left = lock(ofHours(10), ZERO);
    node.cutOff(true);
    clock.advance(ofSeconds(4));

    FutureTask<Boolean> rerun =
        new FutureTask<>(
            () -> {
              AtomicBoolean locked = new AtomicBoolean();
              other.locker.jobs().run("job", firing, options, lease -> locked.set(isFree()));
              return locked.get();
            });
    Thread thread = new Thread(rerun);
    thread.start();
    await()
        .dontCatchUncaughtExceptions()
        .atMost(ofMinutes(1))
        .until(
            () ->
                rerun.isDone()
                    || Stream.of(thread.getStackTrace())
                        .anyMatch(frame -> frame.getMethodName().equals("await")));
    clock.advance(ofSeconds(30));

    assertThat(rerun.get()).isTrue();
    left.unlock();
    crashed.giveBack();
  }

  private SimpleLock lock(Duration atMost, Duration atLeast) {
    return node.provider.lock(Node.config("job", atMost, atLeast)).orElseThrow();
  }

  private void execute(Runnable task) {
    new DefaultLockingTaskExecutor(node.provider)
        .executeWithLock(task, Node.config("job", ofMinutes(1), ZERO));
  }

  private boolean isFree() {
    return Node.isFree(other.provider, "job");
  }
}
