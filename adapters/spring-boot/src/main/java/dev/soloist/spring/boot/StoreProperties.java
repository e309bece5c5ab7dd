package dev.soloist.spring.boot;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/** Tells where {@code soloist.url} and {@code soloist.store} were set. */
final class StoreProperties {
  private static final ConfigurationPropertyName URL = ConfigurationPropertyName.of("soloist.url");
  private static final ConfigurationPropertyName STORE =
      ConfigurationPropertyName.of("soloist.store");

  /**
   * A value of {@code soloist.url}, which is empty if there is none.
   *
   * @param rank its source's place among all sources; the lower one overrides the higher
   * @param exported whether it is the variable SOLOIST_URL, which the command reads too
   */
  record Url(String text, int rank, boolean exported) {
    boolean isMemory() {
      return text.toLowerCase(Locale.ROOT).startsWith("memory:");
    }

    /** The URL may hold a password. */
    @Override
    public String toString() {
      return exported ? "soloist.url (the environment variable SOLOIST_URL)" : "soloist.url";
    }
  }

  private final Environment environment;
  private final List<ConfigurationPropertySource> sources = new ArrayList<>();

  StoreProperties(Environment environment) {
    this.environment = environment;
    ConfigurationPropertySources.get(environment).forEach(sources::add);
  }

  /** Returns the URL that Boot's order of sources gives. */
  Url url() {
    return urlFrom(0);
  }

  /** Returns the URL that would count if the variable were not exported. */
  Url urlWithoutVariable() {
    Url url = url();
    while (url.exported()) {
      url = urlFrom(url.rank() + 1);
    }
    return url;
  }

  int rankOfStore() {
    return rankOf(STORE, 0);
  }

  private Url urlFrom(int first) {
    int rank = rankOf(URL, first);
    if (rank == sources.size()) {
      return new Url("", rank, false);
    }
    ConfigurationPropertySource source = sources.get(rank);
    Binder binder =
        new Binder(List.of(source), new PropertySourcesPlaceholdersResolver(environment));
    String text =
        requireNonNullElse(binder.bind("soloist.url", String.class).orElse(""), "").strip();
    boolean variable = source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource;
    return new Url(text, rank, variable && !text.isEmpty());
  }

  private int rankOf(ConfigurationPropertyName name, int first) {
    int rank = first;
    while (rank < sources.size() && sources.get(rank).getConfigurationProperty(name) == null) {
      rank++;
    }
    return rank;
  }
}
