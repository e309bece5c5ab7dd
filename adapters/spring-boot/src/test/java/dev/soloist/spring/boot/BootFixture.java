package dev.soloist.spring.boot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.soloist.Lease;
import dev.soloist.LockBusyException;
import dev.soloist.Locker;
import dev.soloist.spring.aop.DistributedLock;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.util.ClassUtils;

/** Starts real applications, closes them after the test, and keeps what they print. */
abstract class BootFixture {
  static final String SECRET = "s3cr3t";
  static final String MEMORY = "soloist.url=memory:";
  static final Duration PATIENCE = Duration.ofSeconds(60);

  private static final String BASICS =
      "Soloist|Aop|TaskScheduling|Ssl|PropertyPlaceholder|ConfigurationProperties";

  private final List<ConfigurableApplicationContext> contexts = new ArrayList<>();
  private final ByteArrayOutputStream printed = new ByteArrayOutputStream();
  private final PrintStream originalOut = System.out;

  /** Memory stores are shared within a JVM, so each test has a namespace of its own. */
  final String namespace = "test-" + UUID.randomUUID();

  @Configuration(proxyBeanMethods = false)
  @EnableAutoConfiguration
  @Import(Payments.class)
  static class Base {}

  static class Payments {
    @DistributedLock(key = "payment-#{#order}")
    public Lease pay(long order) {
      return Lease.current().orElseThrow();
    }
  }

  /** An application that is yet to start. */
  final class App {
    private final List<Class<?>> sources = new ArrayList<>(List.of(Base.class));
    private final Map<String, Object> variables = new HashMap<>();
    private final Map<String, Object> file = new HashMap<>();
    private String wanted = BASICS;
    private WebApplicationType web = WebApplicationType.NONE;

    /** Turns on Boot's auto-configurations whose names match; all of them would be slow. */
    App auto(String pattern) {
      wanted += "|" + pattern;
      return this;
    }

    App web() {
      web = WebApplicationType.SERVLET;
      return auto("(?!.*(?i:jdbc|datasource|mongo|h2|redis|sql|quartz|transaction)).*");
    }

    App variable(String name, String value) {
      variables.put(name, value);
      return this;
    }

    /** Sets a property as application.properties would, so that the others override it. */
    App inFile(String name, String value) {
      file.put(name, value);
      return this;
    }

    ConfigurableApplicationContext start(String... properties) {
      Pattern kept = Pattern.compile(wanted);
      List<String> excluded =
          ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
              .filter(name -> !kept.matcher(ClassUtils.getShortName(name)).lookingAt())
              .toList();
      SpringApplication application = new SpringApplication(sources.toArray(Class<?>[]::new));
      application.setWebApplicationType(web);
      application.setRegisterShutdownHook(false);
      application.setDefaultProperties(
          Map.of(
              "spring.autoconfigure.exclude", String.join(",", excluded),
              "spring.main.banner-mode", "off",
              "server.address", "127.0.0.1",
              "server.port", "0",
              "soloist.namespace", namespace));
      application.addInitializers(
          context ->
              context
                  .getEnvironment()
                  .getPropertySources()
                  .addLast(new MapPropertySource("file", file)));
      application.addInitializers(
          context ->
              context
                  .getEnvironment()
                  .getPropertySources()
                  .addFirst(
                      new SystemEnvironmentPropertySource("test-systemEnvironment", variables)));
      ConfigurableApplicationContext context =
          application.run(Stream.of(properties).map(each -> "--" + each).toArray(String[]::new));
      contexts.add(context);
      return context;
    }

    /** Returns the failure analysis, having checked that no secret came out on the way. */
    String analysis(String... properties) {
      StringWriter trace = new StringWriter();
      Throwable failure = catchThrowable(() -> start(properties));
      assertThat(failure).as("the failure of start-up").isNotNull();
      failure.printStackTrace(new PrintWriter(trace));
      assertThat(trace + output()).doesNotContain(SECRET);
      assertThat(output()).contains("APPLICATION FAILED TO START");
      return output().substring(output().lastIndexOf("APPLICATION FAILED TO START"));
    }
  }

  App app(Class<?>... beans) {
    App app = new App();
    app.sources.addAll(List.of(beans));
    return app;
  }

  String output() {
    return printed.toString(UTF_8);
  }

  static Locker locker(ApplicationContext context) {
    return context.getBean(Locker.class);
  }

  /** Opens the store as another replica would. */
  Locker rival(String url) {
    return Locker.open(url + (url.contains("?") ? "&" : "?") + "namespace=" + namespace);
  }

  /** Shows that the application's annotations contend in that very store. */
  void assertLocksIn(String url, ApplicationContext context) {
    Payments payments = context.getBean(Payments.class);
    try (Locker rival = rival(url);
        Lease held = rival.acquire("payment-1")) {
      assertThatThrownBy(() -> payments.pay(1)).isInstanceOf(LockBusyException.class);
      assertThat(payments.pay(2).name()).isEqualTo("payment-2");
    }
  }

  static void eventually(Callable<Boolean> condition) {
    await()
        .atMost(PATIENCE)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .until(condition);
  }

  @BeforeEach
  void capture() {
    System.setOut(new PrintStream(printed, true, UTF_8));
  }

  @AfterEach
  void closeAll() {
    try {
      contexts.forEach(ConfigurableApplicationContext::close);
    } finally {
      System.setOut(originalOut);
      originalOut.print(output());
    }
  }
}
