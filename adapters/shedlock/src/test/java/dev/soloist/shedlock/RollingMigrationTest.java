package dev.soloist.shedlock;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Locker;
import dev.soloist.servers.PostgresServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;
import net.javacrumbs.shedlock.provider.jdbctemplate.JdbcTemplateLockProvider;
import net.javacrumbs.shedlock.support.LockException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Nodes before, during and after a migration from ShedLock's JDBC provider, on one Postgres. */
@Execution(ExecutionMode.SAME_THREAD)
class RollingMigrationTest {
  @AutoClose static final PostgresServer SERVER = PostgresServer.launch();
  @AutoClose static final Locker DURING = Locker.open(SERVER.url());
  @AutoClose static final Locker AFTER = Locker.open(SERVER.url());

  final String name = UUID.randomUUID().toString();
  final LockProvider before = jdbc();
  final LockProvider during = new SoloistLockProvider(DURING).alongside(jdbc());
  final LockProvider after = new SoloistLockProvider(AFTER);

  @BeforeAll
  static void createShedLocksTable() {
    SERVER.psql(
        "CREATE TABLE shedlock (name varchar(64) PRIMARY KEY, lock_until timestamp NOT NULL,"
            + " locked_at timestamp NOT NULL, locked_by varchar(255) NOT NULL)");
  }

  @Test
  void aMigratingNodeExcludesOldAndNewOnes() {
    SimpleLock lock = lock(during, ZERO);
    assertThat(freeFor()).isEmpty();

    lock.unlock();
    assertThat(freeFor()).containsExactly(before, during, after);
  }

  @Test
  void anOldNodeExcludesAMigratingOneWhichLeavesNothingBehind() {
    SimpleLock lock = lock(before, ZERO);

    assertThat(during.lock(Node.config(name, ofHours(1), ofMinutes(30)))).isEmpty();

    lock.unlock();
    assertThat(freeFor()).containsExactly(before, during, after);
  }

  @Test
  void aNewNodeExcludesAMigratingOneWhichLeavesNothingBehind() {
    SimpleLock lock = lock(after, ZERO);

    assertThat(during.lock(Node.config(name, ofHours(1), ofMinutes(30)))).isEmpty();

    lock.unlock();
    assertThat(freeFor()).containsExactly(before, during, after);
  }

  @Test
  void lockAtLeastForHoldsInBothStores() {
    lock(during, ofMinutes(30)).unlock();

    assertThat(freeFor()).isEmpty();
  }

  @Test
  void anExtensionReachesBothStores() {
    lock(during, ZERO).extend(ofHours(2), ofMinutes(30)).orElseThrow().unlock();

    assertThat(freeFor()).isEmpty();
  }

  @Test
  void anExtensionFailsForGoodOnceTheOldLockHasExpired() {
    SimpleLock lock = lock(during, ZERO);
    SERVER.psql("UPDATE shedlock SET lock_until = '2000-01-01' WHERE name = '" + name + "'");

    assertThat(lock.extend(ofHours(2), ZERO)).isEmpty();
    assertThat(lock.extend(ofHours(2), ZERO)).isEmpty();
    lock.unlock();

    assertThat(freeFor()).containsExactly(before, during, after);
  }

  @Test
  void aFailureOfTheOldProviderReachesTheCallerAndFreesTheNewLock() {
    LockProvider broken =
        new SoloistLockProvider(DURING)
            .alongside(
                config -> {
                  throw new LockException("the old store is down");
                });

    assertThatThrownBy(() -> lock(broken, ofMinutes(30))).hasMessage("the old store is down");

    assertThat(freeFor()).containsExactly(before, during, after);
  }

  @Test
  void neighbouringStagesNeverRunTogether() throws Exception {
    for (LockProvider neighbour : List.of(before, after)) {
      AtomicInteger inside = new AtomicInteger();
      AtomicInteger overlaps = new AtomicInteger();
      List<Callable<Void>> nodes = new ArrayList<>();
      for (LockProvider provider : List.of(during, neighbour)) {
        nodes.add(
            () -> {
              for (int runs = 0; runs < 5 && !Thread.interrupted(); ) {
                Optional<SimpleLock> lock = provider.lock(Node.config(name, ofHours(1), ZERO));
                if (lock.isPresent()) {
                  overlaps.addAndGet(inside.getAndIncrement());
                  Thread.sleep(30);
                  inside.decrementAndGet();
                  lock.get().unlock();
                  runs++;
                }
              }
              return null;
            });
      }
      ExecutorService pool = Executors.newFixedThreadPool(2);
      try {
        for (Future<Void> done : pool.invokeAll(nodes, 1, TimeUnit.MINUTES)) {
          done.get();
        }
      } finally {
        pool.shutdownNow();
      }
      assertThat(overlaps).hasValue(0);
    }
  }

  private SimpleLock lock(LockProvider provider, Duration atLeast) {
    return provider.lock(Node.config(name, ofHours(1), atLeast)).orElseThrow();
  }

  private List<LockProvider> freeFor() {
    return Stream.of(before, during, after)
        .filter(provider -> Node.isFree(provider, name))
        .toList();
  }

  private static LockProvider jdbc() {
    return new JdbcTemplateLockProvider(new DriverManagerDataSource(SERVER.jdbcUrl()));
  }
}
