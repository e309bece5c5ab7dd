package dev.soloist.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Finding;
import dev.soloist.Firing;
import dev.soloist.Lease;
import dev.soloist.Locker;
import dev.soloist.servers.PgBouncer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Execution(ExecutionMode.CONCURRENT)
class PgBouncerTest extends StoreTestBase {

  private PgBouncer bouncer(PgBouncer.Mode mode, int poolSize) {
    return closeLater(PgBouncer.launch(SERVER, mode, Map.of("default_pool_size", "" + poolSize)));
  }

  @Test
  void leasesAreRightUnderTransactionPooling() throws Exception {
    PgBouncer bouncer = bouncer(PgBouncer.Mode.TRANSACTION, 2);
    List<Locker> replicas = List.of(lockerAt(bouncer.url()), lockerAt(bouncer.url()));
    AtomicInteger inside = new AtomicInteger();
    List<Long> tokens = new CopyOnWriteArrayList<>();
    List<Integer> runs = new CopyOnWriteArrayList<>();

    together(
        4,
        thread ->
            () -> {
              Locker locker = replicas.get(thread % 2);
              for (int i = 0; i < 15; i++) {
                int tick = i;
                try (Lease lease = locker.acquire("report", WAIT)) {
                  assertThat(inside.incrementAndGet()).isOne();
                  tokens.add(lease.token());
                  lease.extend(PATIENCE);
                  locker
                      .jobs()
                      .run("job", Firing.at(TICK.plusSeconds(tick)), run -> runs.add(tick));
                  inside.decrementAndGet();
                }
              }
              return true;
            });

    assertThat(tokens).hasSize(60).isSorted().doesNotHaveDuplicates();
    assertThat(runs).isEqualTo(IntStream.range(0, 15).boxed().toList());
    assertThat(finding(replicas.get(0), "transaction pooling").detail()).contains("waiters poll");
    assertThat(bouncer.psql("select count(*) from pg_listening_channels()")).isEqualTo("0");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 5})
  void advisoryLocksAreRefusedUnderTransactionPooling(int poolSize) {
    PgBouncer bouncer = bouncer(PgBouncer.Mode.TRANSACTION, poolSize);
    assertRefused(() -> lockerAt(bouncer.advisoryUrl()), "transaction mode", "Use leases");

    Locker unchecked =
        closeLater(Locker.builder(url(bouncer.advisoryUrl())).checkOnStart(false).build());
    assertRefused(() -> unchecked.tryAcquire("report"), "transaction mode");
    assertThat(unchecked.admin().diagnose())
        .anyMatch(f -> f.severity() == Finding.Severity.ERROR && f.detail().contains("Use leases"));
  }

  @Test
  void advisoryLocksWorkUnderSessionPooling() {
    Locker pooled = lockerAt(bouncer(PgBouncer.Mode.SESSION, 5).advisoryUrl());
    Locker direct = locker(Kind.ADVISORY);
    Lease lease = pooled.acquire("report");
    assertThat(direct.tryAcquire("report")).isEmpty();
    lease.close();
    assertThat(direct.tryAcquire("report")).isPresent();
  }
}
