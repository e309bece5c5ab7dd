package dev.soloist.spring.boot;

import static org.springframework.util.StringUtils.hasText;

import dev.soloist.spi.LockStore;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.boot.origin.PropertySourceOrigin;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.util.ClassUtils;

/**
 * Binds the properties, and speaks up about any that have no effect. Boot's own strict binding
 * would print the value of a mistyped key, which may be a URL with a password.
 */
final class PropertyReader implements SmartInitializingSingleton {
  private static final ConfigurationPropertyName ROOT =
      ConfigurationPropertyName.of(SoloistProperties.PREFIX);

  /** An application's own bean may well read soloist.url, so that is not among these. */
  private static final Set<String> OF_STORE = Set.of("store", "namespace", "parameters");

  private static final Set<String> OF_LOCKER =
      Set.of("nodename", "checkonstart", "draintimeout", "defaults");

  /** The dashboard's module binds these itself. */
  private static final Pattern OF_DASHBOARD =
      Pattern.compile("soloistdashboard(enabled|path|actions|password|allowedhosts\\d*)");

  private static final ConfigurationPropertyName PARAMETERS = ROOT.append("parameters");

  /** A key up to a character that starts a value, as where a colon was typed for "=". */
  private static final Pattern BEFORE_A_VALUE =
      Pattern.compile("((?:[^\\[:=@?;&/\\s]|\\[[^]=?;&]*])*+).+", Pattern.DOTALL);

  private final ListableBeanFactory beans;
  private final Set<ConfigurationPropertyName> bound = new TreeSet<>();
  private final SoloistProperties properties;

  PropertyReader(Environment environment, ListableBeanFactory beans) {
    this.beans = beans;
    BindHandler recorder =
        new BindHandler() {
          @Override
          public Object onSuccess(
              ConfigurationPropertyName name,
              Bindable<?> target,
              BindContext context,
              Object value) {
            bound.add(name);
            return value;
          }
        };
    properties = bind(environment, SoloistProperties.PREFIX, SoloistProperties.class, recorder);
    checkForUnknownKeys(environment);
  }

  SoloistProperties properties() {
    return properties;
  }

  /** Binds one group of properties. Its errors show no value, and neither do their causes. */
  static <T> T bind(Environment environment, String prefix, Class<T> type, BindHandler handler) {
    try {
      return Binder.get(environment).bindOrCreate(prefix, Bindable.of(type), handler);
    } catch (BindException e) {
      ConfigurationProperty property = e.getProperty();
      throw new SetupException(
          (property == null ? e.getName() : describe(property))
              + " must be "
              + expected(e.getTarget().getBoxedType().toClass())
              + ".",
          "Correct the configuration.");
    }
  }

  private static String expected(Class<?> type) {
    if (type.isEnum()) {
      return Arrays.stream(type.getEnumConstants())
          .map(constant -> constant.toString().toLowerCase(Locale.ROOT))
          .collect(Collectors.joining(", ", "one of ", ""));
    }
    if (type == Boolean.class) {
      return "true or false";
    }
    return type == Integer.class ? "a whole number" : "a group of further keys, not a value";
  }

  private void checkForUnknownKeys(Environment environment) {
    Set<String> flatNames = new HashSet<>();
    bound.forEach(name -> flatNames.add(flat(name.toString())));
    Set<ConfigurationPropertyName> seen = new HashSet<>();
    List<String> keys = new ArrayList<>();
    List<String> variables = new ArrayList<>();
    for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
      if (!(source instanceof IterableConfigurationPropertySource names)) {
        continue;
      }
      boolean isEnvironment =
          source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource;
      for (ConfigurationPropertyName name : names.filter(ROOT::isAncestorOf)) {
        ConfigurationProperty property = source.getConfigurationProperty(name);
        // Only the first source counts: it may set to nothing what a later one sets.
        if (property == null || !seen.add(name) || !isUnknown(property)) {
          continue;
        }
        if (!isEnvironment) {
          keys.add(describe(property));
        } else if (!flatNames.contains(flat(name.toString()))) {
          // SOLOIST_NODE_NAME is listed as soloist.node.name, and bound as soloist.node-name.
          variables.add(describe(property));
        }
      }
    }
    if (!keys.isEmpty()) {
      throw new SetupException(
          "Soloist has no property " + String.join(", ", keys) + ".",
          "Correct the key, or remove it. A job's name with a dot goes in brackets, as in"
              + " soloist.jobs[reports.daily].max-hold. The keys of soloist.dashboard need the"
              + " dependency soloist-dashboard.");
    }
    if (!variables.isEmpty()) {
      // No failure: Kubernetes and "soloist run" also set variables that start this way.
      SoloistAutoConfiguration.LOG.log(
          Level.WARNING, "Soloist has no property " + String.join(", ", variables));
    }
  }

  private boolean isUnknown(ConfigurationProperty property) {
    ConfigurationPropertyName name = property.getName();
    if (OF_DASHBOARD.matcher(flat(name.toString())).matches()) {
      return !ClassUtils.isPresent("dev.soloist.dashboard.Dashboard", null);
    }
    // Any key binds as a parameter, and the store would repeat it in its refusal.
    return (PARAMETERS.isAncestorOf(name) && keyBeforeAValue(property).isPresent())
        || (!bound.contains(name) && hasText(property.getValue().toString()));
  }

  @Override
  public void afterSingletonsInstantiated() {
    boolean ownLocker = !beans.containsBeanDefinition(LockerConfiguration.LOCKER);
    boolean ownStore = ownLocker || beans.getBeanNamesForType(LockStore.class).length > 0;
    List<ConfigurationPropertyName> ignored = new ArrayList<>();
    for (ConfigurationPropertyName name : bound) {
      String key =
          ROOT.isParentOf(name) ? name.getLastElement(ConfigurationPropertyName.Form.UNIFORM) : "";
      if ((ownStore && OF_STORE.contains(key)) || (ownLocker && OF_LOCKER.contains(key))) {
        ignored.add(name);
      }
    }
    if (!ignored.isEmpty()) {
      SoloistAutoConfiguration.LOG.log(
          Level.WARNING,
          "The application's own "
              + (ownLocker ? "Locker" : "LockStore")
              + " bean is used, so these properties have no effect: "
              + ignored);
    }
  }

  /** Returns what is left of a name in an environment variable. */
  static String flat(String name) {
    return name.replaceAll("[^\\p{L}\\p{N}]", "").toLowerCase(Locale.ROOT);
  }

  private static String describe(ConfigurationProperty property) {
    return keyBeforeAValue(property)
        .map(key -> key + "... (the rest of this key may hide a secret; put = before the value)")
        .orElseGet(
            () ->
                property.getName()
                    + (property.getOrigin() == null ? "" : " (" + property.getOrigin() + ")"));
  }

  /** Only the origin has the key as it was typed. Boot's name has lost its punctuation. */
  private static Optional<String> keyBeforeAValue(ConfigurationProperty property) {
    return property.getOrigin() instanceof PropertySourceOrigin origin
        ? Optional.of(BEFORE_A_VALUE.matcher(origin.getPropertyName()))
            .filter(Matcher::matches)
            .map(key -> key.group(1))
        : Optional.empty();
  }
}
