package dev.soloist.examples.fencing;

import dev.soloist.postgres.PostgresFence;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** The resource that the lock protects. {@link #write} is the part to copy. */
record Invoices(String jdbcUrl) {
  static final String NAME = "example-invoices";

  /** Writes, unless a holder with a higher token has written before. */
  void write(String author, long token) throws SQLException {
    try (Connection connection = DriverManager.getConnection(jdbcUrl)) {
      connection.setAutoCommit(false);
      PostgresFence.check(connection, NAME, token);
      try (PreparedStatement insert =
          connection.prepareStatement("insert into soloist_example_invoices values (?)")) {
        insert.setString(1, author);
        insert.executeUpdate();
      }
      connection.commit();
    }
  }

  void startEmpty() throws SQLException {
    try (Connection connection = DriverManager.getConnection(jdbcUrl);
        Statement statement = connection.createStatement()) {
      statement.execute("create table if not exists soloist_example_invoices (author text)");
      statement.execute("delete from soloist_example_invoices");
    }
  }

  List<String> authors() throws SQLException {
    List<String> authors = new ArrayList<>();
    try (Connection connection = DriverManager.getConnection(jdbcUrl);
        Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery("select author from soloist_example_invoices")) {
      while (rows.next()) {
        authors.add(rows.getString(1));
      }
    }
    return authors;
  }
}
