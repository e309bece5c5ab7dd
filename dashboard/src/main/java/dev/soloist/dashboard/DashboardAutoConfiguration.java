package dev.soloist.dashboard;

import dev.soloist.Locker;
import java.lang.System.Logger.Level;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.cloud.CloudPlatform;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;

/**
 * Mounts the dashboard in a Spring MVC or WebFlux application that has a {@link Locker}, if {@code
 * soloist.dashboard.enabled} is true. Its pages are ordinary routes, so the application's filters,
 * interceptors and security rules apply to them.
 */
@AutoConfiguration
@ConditionalOnProperty(prefix = DashboardProperties.PREFIX, name = "enabled")
@Import({MvcRoutes.class, WebFluxRoutes.class})
public final class DashboardAutoConfiguration {
  static final String ROUTES = "soloistDashboardRoutes";

  DashboardAutoConfiguration() {}

  @Bean
  Mount soloistDashboard(Locker locker, ApplicationContext context) {
    Environment environment = context.getEnvironment();
    Binder binder = Binder.get(environment);
    String forwarding = binder.bind("server.forward-headers-strategy", String.class).orElse("");
    DashboardProperties properties =
        binder.bindOrCreate(DashboardProperties.PREFIX, DashboardProperties.class);
    if (properties.enabled() && !context.containsBeanDefinition(ROUTES)) {
      // No failure: tests and batch runs start a web application's configuration without its
      // server.
      System.getLogger("dev.soloist.dashboard")
          .log(
              Level.WARNING,
              "The dashboard is not mounted, since this is no Spring MVC or WebFlux application."
                  + " Add one of their starters, or run 'soloist dashboard'.");
    }
    return new Mount(
        locker.admin(),
        properties,
        forwarding.isBlank()
            ? CloudPlatform.getActive(environment) != null
            : !forwarding.equalsIgnoreCase("none"));
  }
}
