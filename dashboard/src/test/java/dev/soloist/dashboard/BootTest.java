package dev.soloist.dashboard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.LockAdmin;
import dev.soloist.Locker;
import dev.soloist.dashboard.Http.Answer;
import java.io.File;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.server.SecurityWebFilterChain;

/** Real web applications. The build runs this on the oldest and on the newest line of Boot. */
@Tag("boot")
class BootTest {
  private static final String ON = "soloist.dashboard.enabled=true";
  private static final String ACTIONS = "soloist.dashboard.actions=true";
  private static final String RESUME = "do=resume&name=billing";

  private ConfigurableApplicationContext context;
  private LockAdmin admin;

  /** Boot's default security asks everyone to log in. */
  @EnableAutoConfiguration
  static class Secured {}

  @EnableAutoConfiguration
  static class Open {
    @Bean
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    SecurityFilterChain servlet(HttpSecurity http) throws Exception {
      return http.csrf(csrf -> csrf.disable()).build();
    }

    @Bean
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    SecurityWebFilterChain reactive(ServerHttpSecurity http) {
      return http.csrf(csrf -> csrf.disable()).anonymous(anonymous -> {}).build();
    }
  }

  private Http start(Class<?> application, String stack, String... properties) {
    context =
        new SpringApplicationBuilder(application)
            .properties(
                "spring.main.web-application-type=" + stack,
                "spring.main.banner-mode=off",
                "server.address=127.0.0.1",
                "server.port=0",
                "server.shutdown=immediate",
                "spring.security.user.name=ops",
                "spring.security.user.password=login",
                "soloist.url=memory:")
            .properties(properties)
            .run();
    admin = context.getBean(Locker.class).admin();
    admin.pause("billing");
    return new Http(context.getEnvironment().getProperty("local.server.port", int.class, 0));
  }

  @AfterEach
  void stop() {
    if (context != null) {
      context.close();
    }
  }

  @Test
  void runsOnTheIntendedLineOfBoot() {
    assertThat(SpringBootVersion.getVersion())
        .isEqualTo(System.getProperty("expected.boot.version"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"servlet", "reactive"})
  void theApplicationsLoginAndCsrfProtectionApply(String stack) throws IOException {
    Http stranger = start(Secured.class, stack, ON, ACTIONS).with("Host", "shop.test");
    Http ops = stranger.as("ops", "login");

    assertThat(stranger.get("/soloist/").status()).isIn(302, 401);
    assertThat(ops.get("/soloist").header("Location")).isEqualTo("soloist/");
    Answer overview = ops.get("/soloist/");
    assertThat(overview.body()).contains("billing", "Signed in as");
    assertThat(overview.header("Content-Security-Policy")).contains("default-src 'none'");
    assertThat(ops.get("/soloist/dashboard.js").header("Content-Type"))
        .startsWith("text/javascript");

    Answer form = ops.get("/soloist/action?" + RESUME);
    Http session = ops.with("Cookie", form.header("Set-Cookie").replaceFirst(";.*", ""));
    String signed =
        RESUME + "&_csrf=" + URLEncoder.encode(form.field("_csrf"), StandardCharsets.UTF_8);
    assertThat(session.post("/soloist/action", RESUME).status()).isIn(401, 403);
    assertThat(
            session.with("Sec-Fetch-Site", "cross-site").post("/soloist/action", signed).status())
        .isEqualTo(403);
    assertThat(admin.inspect("billing").paused()).isTrue();
    assertThat(session.post("/soloist/action", signed).status()).isEqualTo(303);
    assertThat(admin.inspect("billing").paused()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"servlet", "reactive"})
  void withoutALoginItOnlyReadsAndOnlyForItsOwnMachine(String stack) throws IOException {
    Http http = start(Open.class, stack, ON, ACTIONS);

    assertThat(http.get("/soloist/?q").body()).contains("billing", "Read-only");
    assertThat(http.post("/soloist/action", RESUME).status()).isEqualTo(403);
    assertThat(http.with("Host", "shop.test").get("/soloist/").status()).isEqualTo(403);
    assertThat(http.with("X-Forwarded-For", "192.0.2.1").get("/soloist/").status()).isEqualTo(403);
    assertThat(admin.inspect("billing").paused()).isTrue();
  }

  @ParameterizedTest
  @CsvSource({"servlet, server.servlet.context-path", "reactive, spring.webflux.base-path"})
  void aPasswordStandsInForALoginUnderAnyPath(String stack, String basePath) throws IOException {
    Http http =
        start(
                Open.class,
                stack,
                ON,
                ACTIONS,
                basePath + "=/shop",
                "soloist.dashboard.path=admin/jobs/",
                "soloist.dashboard.password=long s3cret",
                "soloist.dashboard.allowed-hosts[0]=shop.test")
            .with("Host", "shop.test");

    assertThat(http.get("/shop/admin/jobs/").status()).isEqualTo(401);
    assertThat(
            http.as("ops", "long s3cret")
                .post("/shop/admin/jobs/action", RESUME)
                .header("Location"))
        .isEqualTo("job?name=billing");
    assertThat(admin.inspect("billing").paused()).isFalse();
  }

  @ParameterizedTest
  @CsvSource({"webmvc, webflux|reactor", "webflux, webmvc|tomcat|servlet"})
  void oneWebStackIsEnoughWithoutSpringSecurity(String stack, String without, @TempDir Path folder)
      throws Exception {
    Pattern leftOut = Pattern.compile("security|" + without);
    Path log = folder.resolve("log");
    ProcessBuilder builder =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            PlainApplication.class.getName(),
            "--server.address=127.0.0.1",
            "--server.port=0",
            "--soloist.url=memory:",
            "--" + ON);
    builder.environment().put("SOLOIST_DASHBOARD_PASSWORD", "long s3cret");
    builder
        .environment()
        .put(
            "CLASSPATH",
            Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(entry -> !leftOut.matcher(new File(entry).getName()).find())
                .collect(Collectors.joining(File.pathSeparator)));
    Process process = builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    try {
      Browser.eventually()
          .untilAsserted(
              () -> assertThat(Files.readString(log)).contains("Started PlainApplication"));
      String port = Files.readString(log).replaceFirst("(?s).* started on port (\\d+).*", "$1");
      Http http = new Http(Integer.parseInt(port));
      assertThat(http.get("/soloist/").status()).isEqualTo(401);
      assertThat(http.as("ops", "long s3cret").get("/soloist/").body())
          .as(stack)
          .contains("No jobs yet");
    } finally {
      process.destroyForcibly().waitFor();
    }
  }

  @Test
  void theDependencyAloneMountsNothing() throws IOException {
    assertThat(start(Open.class, "servlet").get("/soloist/").status()).isEqualTo(404);
  }

  @Test
  void anApplicationStillStartsWithoutItsWebServer() {
    start(Secured.class, "none", ON);
    assertThat(context.containsBean(DashboardAutoConfiguration.ROUTES)).isFalse();
  }

  @Test
  void aMistypedKeyStopsTheStart() {
    assertThatThrownBy(() -> start(Secured.class, "none", ON, "soloist.dashboard.pasword=s3cret"))
        .rootCause()
        .hasMessageContaining("soloist.dashboard.pasword")
        .hasMessageNotContaining("s3cret");
  }
}
