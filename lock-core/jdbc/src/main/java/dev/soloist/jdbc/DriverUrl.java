package dev.soloist.jdbc;

import static java.util.stream.Collectors.joining;

import dev.soloist.spi.Settings;
import dev.soloist.spi.StoreUrl;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.ServiceLoader;

/** Connects to a store URL, and keeps its secrets out of the driver's errors. */
final class DriverUrl implements Pool.Source {
  private static final Map<String, String> DRIVERS =
      Map.of(
          "jdbc:mysql", "com.mysql:mysql-connector-j",
          "jdbc:mariadb", "org.mariadb.jdbc:mariadb-java-client",
          "jdbc:h2", "com.h2database:h2");

  private final StoreUrl url;
  private final String driverUrl;
  private final Properties properties = new Properties();
  private final Driver driver;

  DriverUrl(StoreUrl url) {
    this.url = url;
    url.user().or(() -> url.parameter("user")).ifPresent(it -> properties.put("user", it));
    url.password()
        .or(() -> url.parameter("password"))
        .ifPresent(it -> properties.put("password", it));
    driverUrl = url.scheme() + ":" + (url.scheme().equals("jdbc:h2") ? h2Path() : hostsAndQuery());
    // A driver registers as it is loaded, and DriverManager itself looks only once per JVM.
    ServiceLoader.load(Driver.class, getClass().getClassLoader()).forEach(loaded -> {});
    try {
      driver = DriverManager.getDriver(driverUrl);
    } catch (SQLException e) {
      throw new IllegalArgumentException(
          "No JDBC driver takes %s. Check the URL, and add the dependency %s."
              .formatted(url, DRIVERS.getOrDefault(url.scheme(), "that has the driver")));
    }
  }

  private String hostsAndQuery() {
    for (String key : List.of("connectTimeout", "socketTimeout")) {
      if (DRIVERS.containsKey(url.scheme()) && url.parameter(key).isEmpty()) {
        properties.put(key, Long.toString(url.timeout().toMillis()));
      }
    }
    String query =
        url.rawParameters().entrySet().stream()
            .filter(
                it -> !Settings.canonical(it.getKey()).matches("namespace|timeout|user|password"))
            .map(it -> it.getKey() + "=" + it.getValue())
            .collect(joining("&"));
    // The hosts stay as they were typed, since only the driver knows its default port.
    String hosts = url.hasEndpoints() ? "//" + url.toString().split("/", -1)[2] : "";
    return hosts + url.path() + (query.isEmpty() ? "" : "?" + query);
  }

  /** H2's own settings follow semicolons, and so are part of the path. */
  private String h2Path() {
    url.allowOnly("user", "password");
    if (url.path().matches("(?is)(mem:)?(;.*)?|.*;(namespace|timeout)=.*")) {
      throw new IllegalArgumentException(
          "An H2 URL needs a database name, and Soloist's parameters last, as in"
              + " jdbc:h2:mem:test;MODE=MySQL?namespace=billing");
    }
    return url.path();
  }

  @Override
  public Connection connect() throws SQLException {
    try {
      return driver.connect(driverUrl, (Properties) properties.clone());
    } catch (SQLException | RuntimeException e) {
      // Drivers quote the URL and its values, which after a mistyped separator hold the password.
      String message =
          (e.getMessage() + (e.getCause() == null ? "" : " (" + e.getCause() + ")"))
              .replace(driverUrl, url.toString())
              .replaceAll("(?is)(password|pwd|secret|token)\\w*\\s*=.*", "...");
      throw new SQLException(message, e instanceof SQLException sql ? sql.getSQLState() : null);
    }
  }
}
