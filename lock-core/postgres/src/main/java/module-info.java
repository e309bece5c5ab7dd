/** Soloist's PostgreSQL stores, and fencing inside a transaction. */
module dev.soloist.postgres {
  requires static org.jspecify;
  requires transitive dev.soloist;
  requires transitive java.sql;
  requires com.zaxxer.hikari;
  requires java.naming;
  requires org.postgresql.jdbc;

  exports dev.soloist.postgres;

  provides dev.soloist.spi.LockStoreProvider with
      dev.soloist.postgres.PostgresStoreProvider;
}
