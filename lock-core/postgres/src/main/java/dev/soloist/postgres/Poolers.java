package dev.soloist.postgres;

import dev.soloist.LockStoreException;
import java.sql.SQLException;
import javax.sql.DataSource;

/** Tells a pooler that keeps a client on one backend from one that does not. */
final class Poolers {
  static final String USE_LEASES =
      "Advisory locks need a session of their own, which transaction pooling does not give."
          + " Use leases (a postgresql:// URL), or connect past the pooler";

  private static final String BACKEND = "select pg_backend_pid()";
  private static final int ROUNDS = 5;

  private Poolers() {}

  /**
   * Refuses transaction pooling. Left alone, such a pooler gives a client the same backend again
   * and again, so a second client keeps one backend in a transaction: either it has got the first
   * client's, or the first moves. Every later step checks its session too.
   */
  static void requireSession(Config config, DataSource source, Link link) throws SQLException {
    if (link.isDirect()) {
      return;
    }
    try (Link rival = Link.open(source, config.timeoutMillis(), link)) {
      rival.setOtherIsolation(false);
      String backend = link.query(BACKEND);
      for (int round = 0; round < ROUNDS; round++) {
        rival.execute("begin");
        boolean shared =
            rival.query(BACKEND).equals(backend) || !link.query(BACKEND).equals(backend);
        rival.execute("rollback");
        if (shared) {
          throw LockStoreException.refused(
              "Postgres at "
                  + config.address()
                  + " is behind a pooler in transaction mode. "
                  + USE_LEASES,
              null);
        }
      }
    }
    link.markDirect();
  }
}
