package dev.soloist.spring.boot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.servers.RedisServer;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/** An application is started from a shell in which SOLOIST_URL is set for the command. */
class ExportedUrlTest extends BootFixture {
  private static final String IGNORED = "SOLOIST_URL is ignored";

  @AutoClose private static final RedisServer REDIS = RedisServer.launch();

  private App exporting(String url) {
    return app().variable("SOLOIST_URL", url);
  }

  @Test
  void applicationStaysOnItsOwnStore() {
    var context =
        exporting("postgres://me:" + SECRET + "@127.0.0.1:1/db")
            .auto("(Data)?RedisAuto")
            .start("soloist.store=redis", "spring.data.redis.url=" + REDIS.url());

    assertLocksIn(REDIS.url(), context);
    assertThat(output()).contains(IGNORED).doesNotContain(SECRET);
  }

  @ParameterizedTest
  @ValueSource(strings = {"memory:", "redis://127.0.0.1:1"})
  void variableStillOverridesTheApplicationsUrl(String own) {
    assertLocksIn(REDIS.url(), exporting(REDIS.url()).start("soloist.url=" + own));
  }

  @Test
  void namespaceMayBeInTheVariableToo() {
    assertLocksIn(REDIS.url(), exporting(REDIS.url() + "?namespace=" + namespace).start());
    assertThat(output()).doesNotContain("SOLOIST_URL");

    assertLocksIn(REDIS.url(), exporting(REDIS.url() + "?timeout=9s&namespace=other").start());
    assertThat(output()).contains("own namespace is used");
  }

  @Test
  void storeThatOnlyTheCommandHasIsLeftToIt() {
    assertLocksIn(REDIS.url(), exporting("file:/var/lock/app").start("soloist.url=" + REDIS.url()));
    assertThat(output()).contains(IGNORED);
  }

  @Test
  void deploymentNeverFallsBackToMemoryOrPastATypo() {
    assertThat(exporting("file:/var/lock/app").analysis(MEMORY))
        .contains("variable SOLOIST_URL", "soloist-file");
    assertThat(exporting("reddis://cache").analysis("soloist.url=" + REDIS.url()))
        .contains("variable SOLOIST_URL", "Unknown store URL scheme");
  }

  @Test
  void springTestThatAsksForMemoryGetsIt() {
    new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(SoloistAutoConfiguration.class))
        .withPropertyValues(MEMORY)
        .withInitializer(
            context ->
                context
                    .getEnvironment()
                    .getPropertySources()
                    .addFirst(
                        new SystemEnvironmentPropertySource(
                            "test-systemEnvironment", Map.of("SOLOIST_URL", REDIS.url()))))
        .run(context -> assertThat(locker(context).admin().describe()).isEqualTo("memory:"));
  }
}
