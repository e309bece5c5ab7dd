package dev.soloist.etcd;

import static dev.soloist.etcd.Steps.LONG;
import static dev.soloist.etcd.Steps.eventually;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.servers.EtcdCluster;
import dev.soloist.servers.EtcdServer;
import dev.soloist.servers.TcpProxy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Three members, of which one or two are lost. */
@Execution(ExecutionMode.CONCURRENT)
class ClusterTest {
  private static final Duration LEASE = Duration.ofSeconds(12);

  @AutoClose private final EtcdCluster cluster = EtcdCluster.launch();

  @Test
  void locksAndWaitersSurviveTheLossOfAFollowerAndThenOfTheLeader() throws Exception {
    try (Locker locker = Locker.open(cluster.url());
        Locker rival = Locker.open(cluster.url())) {
      long token = Steps.nextToken(locker, "other");
      Lease lease = locker.acquire("lock", LockOptions.defaults().withLease(LEASE));

      EtcdServer leader = cluster.leader();
      EtcdServer follower =
          cluster.members().stream()
              .filter(member -> !member.equals(leader))
              .findFirst()
              .orElseThrow();
      follower.kill();
      assertThat(Steps.nextToken(locker, "other")).isGreaterThan(token);
      follower.start();

      CompletableFuture<Long> waiter =
          CompletableFuture.supplyAsync(
              () -> rival.withLock("lock", LockOptions.defaults().withWait(LONG), Lease::token),
              task -> new Thread(task).start());
      eventually().until(() -> !Steps.keys(follower, "/soloist/default/lock/wait/").isEmpty());
      token = Steps.nextToken(locker, "other");
      cluster.leader().kill();
      assertThat(Steps.nextToken(locker, "other")).isGreaterThan(token);

      eventually().during(LEASE).until(lease::isHeld);
      assertThat(waiter).isNotDone();
      lease.close();
      assertThat(waiter.get(60, SECONDS)).isGreaterThan(lease.token());
    }
  }

  @Test
  void locksSurviveAMemberThatFallsSilentButNotTheLossOfTheQuorum() {
    List<EtcdServer> members = cluster.members();
    try (TcpProxy link = TcpProxy.to(members.get(0));
        Locker locker = Locker.open(link.reroute(cluster.url()))) {
      Steps.nextToken(locker, "other");
      Lease lease = locker.acquire("lock", LockOptions.defaults().withLease(LEASE));
      eventually().until(() -> link.openConnections() > 0);

      link.silent();
      eventually().during(LEASE).until(lease::isHeld);
      long token = Steps.nextToken(locker, "other");

      link.heal();
      members.get(1).kill();
      members.get(2).kill();
      assertThatThrownBy(() -> locker.tryAcquire("other")).isInstanceOf(LockStoreException.class);
      eventually().until(lease::isLost);

      cluster.start();
      assertThat(Steps.nextToken(locker, "lock")).isGreaterThan(token);
    }
  }
}
