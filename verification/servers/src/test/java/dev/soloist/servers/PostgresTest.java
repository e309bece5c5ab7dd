package dev.soloist.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;

class PostgresTest {
  @Test
  void keepsItsSettingsAndDataAcrossACrash() {
    try (PostgresServer postgres =
        PostgresServer.builder().setting("max_connections", "17").launch()) {
      postgres.psql("create table kept as select 42");
      postgres.kill();
      assertThatThrownBy(() -> postgres.psql("select 1")).hasMessageContaining("refused");
      postgres.start();
      assertThat(postgres.log()).contains("automatic recovery");
      assertThat(postgres.psql("table kept")).isEqualTo("42");
      postgres.restart();
      assertThat(postgres.log()).doesNotContain("automatic recovery");
      assertThat(postgres.psql("show max_connections")).isEqualTo("17");
      assertThat(postgres.psql("show fsync")).isEqualTo("off");
    }
  }

  @Test
  void checksPasswordsDirectlyAndThroughPgBouncer() {
    try (PostgresServer postgres = PostgresServer.launch();
        PgBouncer bouncer = PgBouncer.launch(postgres, PgBouncer.Mode.TRANSACTION)) {
      postgres.createRole("app", "it's p@ss");
      postgres.createDatabase("shop", "app");
      bouncer.restart();
      for (PostgresEndpoint endpoint : List.of(postgres, bouncer)) {
        String right = endpoint.url("shop", "app", "it's p@ss");
        String wrong = endpoint.url("shop", "app", "wrong");
        assertThat(PostgresEndpoint.psqlAt(right, "select user, current_database()"))
            .isEqualTo("app|shop");
        assertThatThrownBy(() -> PostgresEndpoint.psqlAt(wrong, "select 1"))
            .hasMessageContaining("authentication failed");
      }
      assertThat(bouncer.psql("pgbouncer", "show config")).contains("pool_mode|transaction");
    }
  }
}
