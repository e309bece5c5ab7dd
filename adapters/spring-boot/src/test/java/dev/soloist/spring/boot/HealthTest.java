package dev.soloist.spring.boot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Locker;
import dev.soloist.servers.PostgresServer;
import org.junit.jupiter.api.Test;

class HealthTest extends BootFixture {

  /** As a switchover behind one address does, this reaches only new connections. */
  private static void makeReadOnly(PostgresServer postgres) {
    postgres.psql("alter database shop set default_transaction_read_only = true");
    postgres.psql(
        "select pg_terminate_backend(pid, 60000) from pg_stat_activity where datname = 'shop'");
  }

  @Test
  void storeThatAnswersButCannotGrantIsDown() {
    try (PostgresServer postgres = PostgresServer.launch()) {
      postgres.createDatabase("shop");
      try (var context = app().start("soloist.url=" + postgres.url("shop"))) {
        Locker locker = locker(context);
        assertThat(StoreHealth.of(locker).status()).isEqualTo("UP");

        makeReadOnly(postgres);
        eventually(() -> StoreHealth.of(locker).details().toString().contains("read-only"));
        assertThat(StoreHealth.of(locker).status()).isEqualTo("DOWN");

        postgres.psql("alter database shop set default_transaction_read_only = false");
        eventually(() -> StoreHealth.of(locker).status().equals("UP"));
        assertLocksIn(postgres.url("shop"), context);
      }
    }
  }
}
