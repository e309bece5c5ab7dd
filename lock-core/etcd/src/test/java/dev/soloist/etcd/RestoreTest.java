package dev.soloist.etcd;

import static dev.soloist.etcd.Steps.LONG;
import static dev.soloist.etcd.Steps.eventually;
import static dev.soloist.etcd.Steps.patient;
import static dev.soloist.etcd.Steps.releaseOf;
import static dev.soloist.etcd.Steps.renewalOf;
import static dev.soloist.etcd.Steps.request;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Firing;
import dev.soloist.JobOptions;
import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.servers.EtcdServer;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.LockStore;
import io.etcd.jetcd.Client;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** A restore from a snapshot brings back keys, on leases that their process still keeps alive. */
@Execution(ExecutionMode.CONCURRENT)
class RestoreTest {
  private static final Duration LEASE = Duration.ofSeconds(24);

  @AutoClose private final EtcdServer server = EtcdServer.launch();

  @Test
  void jobThatRanDuringTheSnapshotIsFreeAgainWhileItsReplicaKeepsOtherLocks() {
    JobOptions options = JobOptions.defaults().withLease(LEASE);
    Instant first = Instant.now().minusSeconds(1);
    try (Locker locker = Locker.open(patient(server.url(), "jobs"))) {
      Lease other = locker.acquire("other", LockOptions.defaults().withLease(LEASE));
      AtomicReference<Path> snapshot = new AtomicReference<>();
      locker.jobs().run("job", Firing.at(first), options, lease -> snapshot.set(server.snapshot()));

      server.restore(snapshot.get());

      eventually()
          .ignoreException(LockStoreException.class)
          .until(() -> locker.admin().inspect("job").holders().isEmpty());
      assertThat(locker.jobs().run("job", Firing.at(Instant.now()), lease -> {}).ran()).isTrue();
      assertThat(other.isHeld()).isTrue();
      assertThat(locker.tryAcquire("other")).isEmpty();
    }
  }

  /** On a client with a namespace, which jetcd leaves in front of the keys of a lease. */
  @Test
  void restoredKeysGoAndWantedKeysStayOnTheApplicationsClient() {
    try (Client client =
            Client.builder().endpoints(server.endpoint()).namespace(Keys.bytes("/team")).build();
        LockStore store = EtcdLockStore.of(client, "own", LONG)) {
      AcquireRequest holder = request("lock", false, LEASE);
      AcquireRequest released = request("released", false, LEASE);
      AcquireRequest gaveUp = request("lock", true, LEASE);
      AcquireRequest waiter = request("lock", true, LEASE);
      List.of(holder, released, gaveUp, waiter).forEach(store::acquire);
      Path snapshot = server.snapshot();
      store.release(releaseOf(released));
      store.release(releaseOf(gaveUp));

      server.restore(snapshot);

      eventually()
          .ignoreException(LockStoreException.class)
          .pollInterval(Duration.ofMillis(300))
          .untilAsserted(
              () -> {
                store.renew(List.of(renewalOf(holder)));
                assertThat(store.acquire(waiter)).isInstanceOf(AcquireResult.Busy.class);
                assertThat(Steps.keys(server, "/team"))
                    .containsExactly(
                        "/team/soloist/own/lock/lock",
                        "/team/soloist/own/lock/wait/" + waiter.holderId());
              });
      assertThat(store.release(releaseOf(holder))).isTrue();
    }
  }
}
