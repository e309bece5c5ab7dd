package dev.soloist.spring.boot;

import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.env.Environment;

/** Finds the application's {@link DataSource}, and which database is behind it. */
final class ApplicationDatabase {
  private ApplicationDatabase() {}

  static DataSource required(BeanFactory beans, String store) {
    DataSource source = beans.getBeanProvider(DataSource.class).getIfUnique();
    if (source == null) {
      throw new SetupException(
          "soloist.store=" + store + " needs one DataSource bean, or a primary one.",
          "Configure spring.datasource, mark one DataSource @Primary, or set soloist.url instead.");
    }
    return source;
  }

  /** Asks the database. If that is down, which need not stop start-up, goes by its URL. */
  static boolean isPostgres(BeanFactory beans) {
    try (Connection connection = required(beans, "jdbc").getConnection()) {
      return connection.getMetaData().getDatabaseProductName().equals("PostgreSQL");
    } catch (SQLException e) {
      String url = beans.getBean(Environment.class).getProperty("spring.datasource.url", "");
      if (url.isBlank()) {
        throw new SetupException(
            "soloist.store=jdbc cannot tell which database the DataSource leads to, because it gave"
                + " no connection.",
            "Check the database. To start while it is down, set spring.datasource.url, or for"
                + " PostgreSQL soloist.store=postgres.",
            e);
      }
      return url.strip().matches("(?is)jdbc:([\\w-]+:)*postgresql:.*");
    }
  }
}
