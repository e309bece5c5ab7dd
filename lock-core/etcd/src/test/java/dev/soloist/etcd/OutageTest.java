package dev.soloist.etcd;

import static dev.soloist.etcd.Steps.LONG;
import static dev.soloist.etcd.Steps.eventually;
import static dev.soloist.etcd.Steps.patient;
import static dev.soloist.etcd.Steps.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.soloist.Firing;
import dev.soloist.Holder;
import dev.soloist.Lease;
import dev.soloist.LockEvent;
import dev.soloist.LockLostException;
import dev.soloist.LockOptions;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.Outcome;
import dev.soloist.servers.EtcdServer;
import dev.soloist.servers.TcpProxy;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.LockStore;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Links that break, leases that vanish, and a server that restarts. */
@Execution(ExecutionMode.CONCURRENT)
class OutageTest {
  @AutoClose private static final EtcdServer SERVER = EtcdServer.launch();

  private final String namespace = UUID.randomUUID().toString();
  private final String root = "/soloist/" + namespace + "/";
  private final List<LockEvent.Type> events = new CopyOnWriteArrayList<>();
  private final TcpProxy link = TcpProxy.to(SERVER);
  private final LockStore store = Steps.store(patient(link.url(), namespace));
  private final Locker locker =
      Locker.builder(store).listener(event -> events.add(event.type())).build();
  private final Locker rival = Locker.open(patient(SERVER.url(), namespace));

  @BeforeEach
  void connect() {
    store.ping();
    rival.admin().ping();
  }

  @AfterEach
  void close() {
    link.heal();
    locker.close();
    store.close();
    rival.close();
    link.close();
  }

  @Test
  void renewalResumesAfterABriefOutage() {
    Duration length = Duration.ofSeconds(9);
    Lease lease = locker.acquire("lock", LockOptions.defaults().withLease(length));
    link.cut();
    eventually().until(() -> events.contains(LockEvent.Type.RENEWAL_FAILED));
    link.heal();

    eventually().during(length).until(lease::isHeld);
    assertThat(rival.tryAcquire("lock")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"cut", "silent", "no replies"})
  void holderIsToldBeforeTheLockIsHandedOnWhenKeepAlivesFail(String fault) {
    Lease lease = locker.acquire("lock", LockOptions.defaults().withLease(Duration.ofSeconds(4)));
    AtomicBoolean told = new AtomicBoolean();
    lease.onLost(() -> told.set(true));
    switch (fault) {
      case "cut" -> link.cut();
      case "silent" -> link.silent();
      default -> link.loseReplies();
    }

    try (Lease next =
        rival.acquire("lock", LockOptions.defaults().withWait(Duration.ofMinutes(1)))) {
      assertThat(lease.isHeld()).isFalse();
      assertThat(next.token()).isGreaterThan(lease.token());
      eventually().untilTrue(told);

      link.heal();
      lease.close();
      Steps.nextToken(locker, "other");
      assertThat(rival.admin().inspect("lock").holders())
          .extracting(Holder::token)
          .containsExactly(next.token());
    }
  }

  @Test
  void oneReleaseFreesALockWhoseGrantLostItsReply() {
    link.dropNextReplyWith("acquired-at=");
    Lease lease = locker.acquire("lock", LockOptions.defaults().withLease(LONG));

    assertThat(link.droppedReplies()).isPositive();
    assertThat(rival.admin().inspect("lock").holders())
        .extracting(Holder::token)
        .containsExactly(lease.token());
    lease.close();
    assertThat(Steps.keys(SERVER, root)).isEmpty();
  }

  @Test
  void firingWhoseClaimLostItsReplyRunsOnce() {
    Firing firing = Firing.at(Instant.now());
    link.dropNextReplyWith("acquired-at=");

    assertThat(locker.jobs().run("job", firing, lease -> {}).ran()).isTrue();
    assertThat(link.droppedReplies()).isPositive();
    assertThat(rival.jobs().run("job", firing, lease -> {}).ran()).isFalse();
    assertThat(rival.admin().inspect("job").lastRun().orElseThrow().outcome())
        .isEqualTo(Outcome.SUCCEEDED);
  }

  @Test
  void keyOfAGrantInDoubtIsNotKeptAliveByOtherHolders() {
    Duration length = Duration.ofSeconds(12);
    Lease wanted = locker.acquire("wanted", LockOptions.defaults().withLease(length));
    AcquireRequest any = request("orphan", false);
    AcquireRequest orphan =
        new AcquireRequest(
            any.name(),
            any.holderId(),
            any.mode(),
            any.owner(),
            length,
            Duration.ZERO,
            false,
            null);
    link.dropNextReplyWith("name=orphan");

    assertThat(
            catchThrowableOfType(LockStoreException.class, () -> store.acquire(orphan)).isInDoubt())
        .isTrue();
    assertThat(rival.admin().inspect("orphan").holders()).hasSize(1);
    eventually().until(() -> rival.admin().inspect("orphan").holders().isEmpty());
    assertThat(wanted.isHeld()).isTrue();
    assertThat(rival.tryAcquire("wanted")).isEmpty();
  }

  @Test
  void failedReleaseIsRepeated() {
    Lease lease = locker.acquire("lock", LockOptions.defaults().withLease(LONG));
    link.cut();
    lease.close();
    assertThat(rival.tryAcquire("lock")).isEmpty();

    link.heal();
    eventually().until(() -> rival.admin().inspect("lock").holders().isEmpty());
  }

  @Test
  void waiterWhoseLeaseIsRevokedIsNotGrantedTheLock() {
    Lease holder = rival.acquire("lock", LockOptions.defaults().withLease(LONG));
    AcquireRequest waiter = request("lock", true);
    assertThat(store.acquire(waiter)).isInstanceOf(AcquireResult.Busy.class);
    Steps.revokeLeaseOf(SERVER, root + "lock/wait/");

    holder.close();
    Lease next = rival.acquire("lock", LockOptions.defaults().withLease(LONG));
    assertThat(store.acquire(waiter)).isInstanceOf(AcquireResult.Busy.class);

    next.close();
    AcquireResult.Granted grant = (AcquireResult.Granted) store.acquire(waiter);
    assertThat(grant.token()).isGreaterThan(next.token());
    assertThat(Steps.keys(SERVER, root)).containsExactly(root + "lock/lock");
  }

  @Test
  void holderWhoseLeaseIsRevokedLosesTheLockAtItsNextRenewal() {
    LockOptions options = LockOptions.defaults().withLease(LONG);
    Lease lease = locker.acquire("lock", options);
    Steps.revokeLeaseOf(SERVER, root);

    assertThatThrownBy(() -> lease.extend(LONG)).isInstanceOf(LockLostException.class);
    assertThat(Steps.nextToken(locker, "lock")).isGreaterThan(lease.token());
  }

  @Test
  void hintsResumeAfterAnOutageDuringWhichTheHistoryWasCompacted() {
    Semaphore hints = new Semaphore(0);
    try (LockStore.Watch unused = store.watch("lock", hints::release)) {
      eventually().until(hints::tryAcquire);
      link.cut();
      rival.acquire("lock").close();
      Lease holder = rival.acquire("lock");
      Steps.compact(SERVER);
      hints.drainPermits();

      link.heal();
      eventually().until(hints::tryAcquire);
      hints.drainPermits();
      holder.close();
      eventually().until(hints::tryAcquire);
    }
  }

  @Test
  void sameLockerWorksAfterACrashOfTheServer() {
    try (EtcdServer server = EtcdServer.builder().user("app", "secret").launch();
        Locker survivor = Locker.open(patient(server.url(), namespace))) {
      Firing firing = Firing.at(Instant.now());
      assertThat(survivor.jobs().run("job", firing, lease -> {}).ran()).isTrue();
      Lease held = survivor.acquire("held", LockOptions.defaults().withLease(LONG));
      long before = Steps.nextToken(survivor, "lock");

      server.kill();
      assertThatThrownBy(() -> survivor.tryAcquire("lock")).isInstanceOf(LockStoreException.class);
      server.start();

      assertThat(Steps.nextToken(survivor, "lock")).isGreaterThan(before);
      held.extend(LONG);
      assertThat(survivor.tryAcquire("held")).isEmpty();
      assertThat(survivor.jobs().run("job", firing, lease -> {}).ran()).isFalse();
    }
  }
}
