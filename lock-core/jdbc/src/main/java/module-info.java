/** Soloist's store for MySQL, MariaDB and H2, and fencing inside a MySQL transaction. */
module dev.soloist.jdbc {
  requires static org.jspecify;
  requires transitive dev.soloist;
  requires transitive java.sql;
  requires com.zaxxer.hikari;

  exports dev.soloist.jdbc;

  provides dev.soloist.spi.LockStoreProvider with
      dev.soloist.jdbc.JdbcStoreProvider;
}
