package dev.soloist.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.soloist.Firing;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.servers.RedisServer;
import dev.soloist.spi.LockStore;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Connection;
import redis.clients.jedis.exceptions.JedisConnectionException;

/** Calls that break off after the server has carried them out. */
class BrokenReadTest {
  private final AtomicBoolean overflow = new AtomicBoolean();

  /** Runs in place of the next reply of 1, after which the connection fails. */
  private final AtomicReference<Runnable> meanwhile = new AtomicReference<>();

  @AutoClose private final RedisServer server = RedisServer.launch();
  @AutoClose private final Locker other = Locker.open(Support.patient(server.url()));

  @AutoClose
  private final LockStore store =
      new RedisLockStore(
          new Topology.Single(new Node("Redis", new OwnConnections(Flaky::new), 1, Support.LONG)),
          Support.OPTIONS,
          false,
          "Redis");

  @Test
  void aGrantThatWasLeftUnreadIsNotTakenForTheNextAnswer() {
    other.acquire("taken");
    overflow.set(true);
    assertThatThrownBy(() -> Support.take(store, "free")).isInstanceOf(StackOverflowError.class);

    try (Locker locker = Locker.builder(store).checkOnStart(false).build()) {
      assertThat(locker.tryAcquire("taken")).isEmpty();
    }
  }

  @Test
  void aForcedReleaseWhoseReplyIsLostSparesTheSuccessor() {
    Support.take(store, "lock");
    meanwhile.set(() -> other.acquire("lock"));

    Throwable failure = catchThrowable(() -> store.evict("lock"));

    assertThat(store.inspect("lock").holders()).hasSize(1);
    assertThat(failure).isInstanceOf(LockStoreException.class).matches(BrokenReadTest::inDoubt);
  }

  @Test
  void aResetWhoseReplyIsLostSparesTheNextClaim() {
    Firing firing = Firing.at(Instant.now());
    meanwhile.set(() -> other.jobs().run("job", firing, lease -> {}));

    Throwable failure = catchThrowable(() -> store.reset("job"));

    assertThat(other.jobs().run("job", firing, lease -> {}).ran()).isFalse();
    assertThat(failure).isInstanceOf(LockStoreException.class).matches(BrokenReadTest::inDoubt);
  }

  @Test
  void aForcedReleaseGetsPastAConnectionThatDiedWhileIdle() {
    Support.take(store, "lock");
    server.cli("CLIENT", "KILL", "TYPE", "normal");

    assertThat(store.evict("lock")).isOne();
  }

  private static boolean inDoubt(Throwable failure) {
    return ((LockStoreException) failure).isInDoubt();
  }

  private final class Flaky extends Connection {
    Flaky() {
      super(BrokenReadTest.this.server.host(), BrokenReadTest.this.server.port());
      setSoTimeout(30_000);
    }

    @Override
    public List<Object> getMany(int count) {
      if (overflow.getAndSet(false)) {
        flush();
        throw new StackOverflowError();
      }
      List<Object> replies = super.getMany(count);
      Runnable action = replies.equals(List.of(1L)) ? meanwhile.getAndSet(null) : null;
      if (action != null) {
        action.run();
        setBroken();
        throw new JedisConnectionException("Connection reset");
      }
      return replies;
    }
  }
}
