package dev.soloist.cli;

import dev.soloist.spi.StoreUrl;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Map;

/** Refuses a store that suits an application, but not this command. */
final class StoreChecks {
  /** The jar's manifest looks for each of these artifacts as {@code drivers/ARTIFACT.jar}. */
  private static final Map<String, String> DRIVERS =
      Map.of(
          "jdbc:mysql", "com.mysql:mysql-connector-j",
          "jdbc:mariadb", "org.mariadb.jdbc:mariadb-java-client",
          "jdbc:h2", "com.h2database:h2");

  /** Matches {@code mem:}, file systems such as {@code memFS:}, and the unnamed database. */
  private static final String H2_IN_MEMORY = "(?is)(\\w+:)*(nio)?mem\\w*:.*|\\.(;.*)?";

  private StoreChecks() {}

  static void requireUsable(StoreUrl url) {
    if (url.scheme().equals("memory")) {
      throw new IllegalArgumentException(
          "A memory: store lives in one process, so it would exclude nobody. On one host, use file:/some/folder.");
    }
    if (url.scheme().equals("jdbc:h2") && url.path().matches(H2_IN_MEMORY)) {
      throw new IllegalArgumentException(
          "An H2 database in memory lives in one process, so it would exclude nobody. Use jdbc:h2:tcp://HOST/NAME, or on one host file:/some/folder.");
    }
    String driver = DRIVERS.get(url.scheme());
    if (driver != null && !hasDriver(url)) {
      throw new IllegalArgumentException(
          "The driver for %s: is missing. Get %s from Maven Central, and save it as drivers/%s.jar in the folder of soloist's jar."
              .formatted(url.scheme(), driver, driver.substring(driver.indexOf(':') + 1)));
    }
  }

  /** Connects to nothing. With {@code permitMysqlScheme}, MariaDB's driver takes MySQL's URLs. */
  private static boolean hasDriver(StoreUrl url) {
    try {
      DriverManager.getDriver(
          url.scheme() + "://host/?" + String.join("&", url.rawParameters().keySet()));
      return true;
    } catch (SQLException none) {
      return false;
    }
  }
}
