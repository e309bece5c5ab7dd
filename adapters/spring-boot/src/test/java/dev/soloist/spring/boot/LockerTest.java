package dev.soloist.spring.boot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Holder;
import dev.soloist.Lease;
import dev.soloist.LockEvent;
import dev.soloist.LockListener;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import dev.soloist.MemoryLockStore;
import dev.soloist.spi.LockStore;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.SpringBootVersion;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

class LockerTest extends BootFixture {

  @Test
  void testsRunOnTheVersionsThatTheBuildNames() {
    assertThat(SpringBootVersion.getVersion())
        .isEqualTo(System.getProperty("expected.boot.version"));
    assertThat(
            redis.clients.jedis.Jedis.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .getPath())
        .contains("/jedis-" + System.getProperty("expected.jedis.line") + ".");
  }

  @Test
  void onePropertyGivesTheLockerAndTheAnnotations() {
    var context = app().start(MEMORY);
    Locker locker = locker(context);

    assertLocksIn("memory:", context);
    context.close();

    assertThatThrownBy(() -> locker.acquire("late")).hasMessageContaining("closed");
  }

  @Test
  void storeThatIsSetToNothingMakesWayForAUrl() {
    var context =
        app()
            .variable("SOLOIST_STORE", "")
            .variable("SOLOIST_URL", "memory:")
            .start("soloist.store=postgres");

    assertLocksIn("memory:", context);
  }

  @ParameterizedTest
  @ValueSource(strings = {"a=b", "soloist.url= ", "spring.main.lazy-initialization=true"})
  void noStoreStopsStartUp(String property) {
    assertThat(app().analysis(property))
        .contains("No lock store is configured", "soloist.url", "soloist.store");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "soloist.uri=memory://:s3cr3t@x | no property soloist.uri",
        "soloist.jobs.reports.daily.lease=1s | soloist.jobs[reports.daily]",
        "soloist.jobs.billing.max-hodl=1s | no property soloist.jobs.billing.max-hodl",
        "soloist.jobs.billing=1s | must be a group of further keys",
        "soloist.store=memory://:s3cr3t@x | must be one of postgres, redis",
        "soloist.store=redis | Both soloist.url and soloist.store",
        "soloist.check-on-start=perhaps | must be true or false",
        "soloist.scheduling.mode=every | must be one of marked, all, off",
        "soloist.defaults.lease=30 | soloist.defaults: lease must be a duration with a unit",
        "soloist.drain-timeout=soon | soloist.drain-timeout: it must be a duration",
        "soloist.job-defaults.permits=two | must be a whole number",
        "soloist.jobs.billing.max-attempts=0 | soloist.jobs[billing]: maxAttempts must be at least 1",
        "soloist.jobs.billing.catch-up=yes | must be one of none, latest, all",
        "soloist.jobs.billing.retry-backoff=10 | retry-backoff must be a duration with a unit",
        "soloist.job-defaults.retries=-1 | soloist.job-defaults: retries must be at least 0",
        "soloist.namespace=a b | namespace must be",
        "soloist.namespace=shop?password=s3cr3t | namespace must be",
        "soloist.drain-timeout=5m;password=s3cr3t | soloist.drain-timeout",
        "soloist.defaults.lease=redis://:s3cr3t@x | soloist.defaults: lease must be",
        "soloist.jobs.billing.max-hold=1h&password=s3cr3t | max-hold must be",
        "soloist.jobs.billing.overlap=skip;password=s3cr3t | must be one of",
        "soloist.parameters=password=s3cr3t | must be a group of further keys",
        "soloist.url:redis://:s3cr3t@x?timeout=5s | no property soloist.url...",
        "soloist.parameters.password:s3cr3t= | no property soloist.parameters.password...",
        "soloist.job-defaults.former-name=old | soloist.jobs.NAME.former-name",
      })
  void mistakeIsNamedWithoutItsSecret(String property, String expected) {
    assertThat(app().analysis(MEMORY, property)).contains(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "reddis://:s3cr3t@x | Unknown store URL scheme",
        "file:/tmp?password=s3cr3t | dev.soloist:soloist-file",
        "memory://s3cr3t:${NO_SUCH_VARIABLE}@x | placeholder without a value",
        "memory:?namespace=other | sets namespace twice",
      })
  void badUrlIsNamedWithoutItsSecret(String url, String expected) {
    assertThat(app().analysis("soloist.url=" + url)).contains("soloist.url", expected);
  }

  @Test
  void unknownParameterIsNamedWithoutItsSecret() {
    assertThat(
            app().analysis("soloist.url=redis://127.0.0.1:1", "soloist.parameters.pasword=s3cr3t"))
        .contains("no parameter pasword");
  }

  @Test
  void contradictoryDefaultsStopStartUp() {
    assertThat(
            app().analysis(MEMORY, "soloist.defaults.min-hold=2m", "soloist.defaults.max-hold=1m"))
        .contains("soloist.defaults", "must not be longer");
  }

  @Test
  void propertiesReachTheLockerAsPeopleTypeThem() {
    Locker locker =
        locker(
            app()
                .variable("SOLOIST_NODE_NAME", " web-1 ")
                .variable("SOLOIST_DEFAULTS_MINHOLD", "PT10M")
                .variable("SOLOIST_DEFAULTS_LEAS", "1s")
                .start(
                    MEMORY,
                    "soloist.store=",
                    "soloist.defaults.lease=2 Hours",
                    "soloist.checkOnStart=Yes"));

    try (Lease lease = locker.acquire("export")) {
      Holder holder = locker.admin().inspect("export").holders().get(0);
      assertThat(holder.owner().node()).isEqualTo("web-1");
      assertThat(holder.expiresAt()).isAfter(Instant.now().plus(Duration.ofHours(1)));
    }

    assertThat(locker.tryAcquire("export")).isEmpty();
    assertThat(output())
        .contains("no property soloist.defaults.leas")
        .doesNotContain("soloist.node.name");
  }

  @Test
  void defaultWaitMakesACallWait() {
    Locker locker = locker(app().start(MEMORY, "soloist.defaults.wait=1m"));

    locker.acquire("export", LockOptions.defaults().withMinHold(Duration.ofMillis(300))).close();

    assertThat(locker.withLock("export", Lease::name)).isEqualTo("export");
  }

  static class OwnLocker {
    @Bean
    Locker mine(Environment environment) {
      return Locker.open("memory:?namespace=" + environment.getProperty("soloist.namespace"));
    }
  }

  @Test
  void ownLockerWinsAndNeedsNoProperty() {
    var context = app(OwnLocker.class).start("soloist.defaults.lease=1m");

    assertThat(context.getBeanNamesForType(Locker.class)).containsExactly("mine");
    assertLocksIn("memory:", context);
    assertThat(output())
        .contains("own Locker bean is used", "[soloist.defaults, soloist.namespace]");
  }

  static class OwnStore {
    final List<LockEvent.Type> events = new CopyOnWriteArrayList<>();

    @Bean
    LockStore store() {
      return new MemoryLockStore();
    }

    @Bean
    LockListener listener() {
      return event -> events.add(event.type());
    }
  }

  @Test
  void ownStoreAndListenersGoIntoTheLocker() {
    var context = app(OwnStore.class).start(MEMORY, "soloist.node-name=web-2");

    try (Lease lease = locker(context).acquire("export")) {
      assertThat(context.getBean(LockStore.class).inspect("export").holders())
          .extracting(holder -> holder.owner().node())
          .containsExactly("web-2");
    }

    eventually(() -> context.getBean(OwnStore.class).events.contains(LockEvent.Type.RELEASED));
  }

  @Test
  void everyPropertyHasMetadataAndIsInTheManual() throws IOException {
    URL jar = SoloistAutoConfiguration.class.getProtectionDomain().getCodeSource().getLocation();
    String metadata;
    try (URLClassLoader starter = new URLClassLoader(new URL[] {jar}, null);
        InputStream in =
            starter.getResourceAsStream("META-INF/spring-configuration-metadata.json")) {
      metadata = new String(in.readAllBytes(), UTF_8);
    }
    List<String> names =
        Pattern.compile(
                "\"name\": \"(soloist[^\"]+)\",\\s*\"type\": \"[^\"]+\",\\s*\"description\"")
            .matcher(metadata.substring(metadata.indexOf("\"properties\"")))
            .results()
            .map(match -> match.group(1))
            .toList();

    assertThat(names)
        .contains(
            "soloist.url", "soloist.jobs", "soloist.defaults.wait", "soloist.job-defaults.wait");
    assertThat(Files.readString(Path.of("../../docs/properties.md")))
        .contains(
            names.stream().map(name -> "`" + name.replace("soloist.job-defaults.", "")).toList());
  }
}
