package dev.soloist.dashboard;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The dashboard's settings in Spring Boot.
 *
 * @param enabled Whether the dashboard is mounted in the web application.
 * @param path Where it is mounted, below the context path.
 * @param actions Whether those who are logged in or have the password may run, pause and release.
 * @param password Password for viewers whom the application has not logged in.
 * @param allowedHosts Host names under which it answers, besides localhost.
 */
@ConfigurationProperties(DashboardProperties.PREFIX)
record DashboardProperties(
    boolean enabled,
    @DefaultValue("/soloist") String path,
    boolean actions,
    @Nullable String password,
    @DefaultValue List<String> allowedHosts) {
  static final String PREFIX = "soloist.dashboard";

  @Override
  public String toString() {
    return "DashboardProperties[path=" + path + "]";
  }
}
