package dev.soloist.spring.boot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.springframework.util.StringUtils.hasText;

import dev.soloist.spi.LockStore;
import dev.soloist.spi.StoreUrl;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.springframework.beans.factory.BeanFactory;

/** Opens the one store that the application has chosen. There is no default. */
final class Stores {
  private static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{[\\w.-]+}");

  /** A store that is reached through the application's own settings. */
  interface Reused {
    /** Opens it with URL parameters, given as {@code a=1&b=2}. */
    LockStore open(String query);
  }

  private final SoloistProperties properties;
  private final BeanFactory beans;

  Stores(SoloistProperties properties, BeanFactory beans) {
    this.properties = properties;
    this.beans = beans;
  }

  LockStore open() {
    LockStore own = beans.getBeanProvider(LockStore.class).getIfAvailable();
    if (own != null) {
      return own;
    }
    String url = requireNonNullElse(properties.url(), "").strip();
    SoloistProperties.Store store = properties.store();
    if (store == null) {
      return fromUrl(url);
    }
    if (!url.isEmpty()) {
      throw new SetupException(
          "Both soloist.url and soloist.store are set, and replicas must agree on one store.",
          "Remove one of them. To override one that a file sets, set it to nothing, as in"
              + " soloist.store=");
    }
    return switch (store) {
      case POSTGRES ->
          reuse("postgres", StoreConfiguration.POSTGRES, "dev.soloist:soloist-postgres");
      case REDIS ->
          reuse(
              "redis",
              StoreConfiguration.REDIS,
              "dev.soloist:soloist-redis and spring-boot-starter-data-redis");
      // One store per database, so that replicas agree however each of them names it.
      case JDBC ->
          reuse(
              "jdbc",
              beans.containsBean(StoreConfiguration.POSTGRES)
                      && ApplicationDatabase.isPostgres(beans)
                  ? StoreConfiguration.POSTGRES
                  : StoreConfiguration.JDBC,
              "dev.soloist:soloist-jdbc, or for PostgreSQL dev.soloist:soloist-postgres");
      case MONGODB -> reuse("mongodb", StoreConfiguration.MONGODB, "dev.soloist:soloist-mongodb");
    };
  }

  private LockStore fromUrl(String url) {
    if (url.isEmpty()) {
      throw new SetupException(
          "No lock store is configured, and Soloist never falls back to a local lock.",
          "Set soloist.url to a store that all replicas share, such as redis://localhost:6379. Or"
              + " set soloist.store to jdbc, postgres, mongodb or redis, to reuse the application's"
              + " own connection settings. For a test or a single process, set"
              + " soloist.url=memory:");
    }
    if (PLACEHOLDER.matcher(url).find()) {
      throw new SetupException(
          "soloist.url has a ${...} placeholder without a value.",
          "Define the property or the environment variable that it names.");
    }
    String whole = url + (url.contains("?") ? "&" : "?") + query();
    return SetupException.blaming("soloist.url", () -> LockStore.open(StoreUrl.parse(whole)));
  }

  private LockStore reuse(String store, String bean, String dependencies) {
    if (!beans.containsBean(bean)) {
      throw new SetupException(
          "soloist.store=" + store + " needs " + dependencies + ".",
          "Add what is missing to the dependencies, or set soloist.url instead.");
    }
    Reused reused = beans.getBean(bean, Reused.class);
    return SetupException.blaming("soloist.store=" + store, () -> reused.open(query()));
  }

  private String query() {
    List<String> pairs = new ArrayList<>();
    properties.parameters().forEach((key, value) -> pairs.add(encode(key) + "=" + encode(value)));
    if (hasText(properties.namespace())) {
      pairs.add("namespace=" + encode(properties.namespace()));
    }
    return String.join("&", pairs);
  }

  static String encode(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }
}
