package dev.soloist.spring.boot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Firing;
import dev.soloist.Lease;
import dev.soloist.Locker;
import dev.soloist.ManualClock;
import dev.soloist.jobs.Schedule;
import dev.soloist.jobs.ScheduledJob;
import dev.soloist.servers.RedisServer;
import dev.soloist.servers.TcpProxy;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.context.ApplicationContext;

class ActuatorTest extends BootFixture {
  private final HttpClient http = HttpClient.newHttpClient();

  private HttpResponse<String> ask(ApplicationContext context, String method, String path)
      throws Exception {
    String port = context.getEnvironment().getProperty("local.server.port");
    return http.send(
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/actuator/" + path))
            .method(method, HttpRequest.BodyPublishers.noBody())
            .build(),
        HttpResponse.BodyHandlers.ofString());
  }

  private String get(ApplicationContext context, String path) throws Exception {
    String body = ask(context, "GET", path).body();
    assertThat(body).doesNotContain(SECRET);
    return body;
  }

  @Test
  void healthEndpointAndMetersFollowTheStore() throws Exception {
    try (RedisServer redis = RedisServer.builder().password(SECRET).launch();
        TcpProxy link = TcpProxy.to(redis);
        var context =
            app()
                .web()
                .start(
                    "soloist.url=" + link.url(),
                    "soloist.node-name=web-1",
                    "management.endpoints.web.exposure.include=health,soloist,configprops",
                    "management.endpoint.configprops.show-values=always",
                    "management.endpoint.health.show-details=always")) {
      Locker locker = locker(context);
      locker.jobs().run("billing", Firing.at(Instant.parse("2020-01-01T02:00:00Z")), lease -> {});
      context.getBean(Payments.class).pay(1);
      MeterRegistry meters = context.getBean(MeterRegistry.class);

      try (Lease lease = locker.acquire("orders/17")) {
        assertThat(get(context, "health/soloist"))
            .contains("\"UP\"", "redis://127.0.0.1:" + link.port(), "\"heldLeases\":1");
        assertThat(get(context, "soloist"))
            .contains(
                "\"locks\":[{\"name\":\"orders/17\",\"holders\":[{\"mode\":\"exclusive\",\"token\":"
                    + lease.token(),
                "\"node\":\"web-1\"",
                "\"jobs\":[{\"name\":\"billing\",\"paused\":false",
                "\"firing\":\"2020-01-01T02:00:00Z\"",
                "\"outcome\":\"succeeded\"",
                "\"truncated\":false");
        assertThat(get(context, "soloist/orders/17"))
            .contains("\"token\":" + lease.token())
            .doesNotContain("billing");
        assertThat(meters.get("soloist.held").gauge().value()).isEqualTo(1);
        assertThat(ask(context, "DELETE", "soloist/billing").statusCode()).isEqualTo(405);
        assertThat(ask(context, "POST", "soloist").statusCode()).isEqualTo(405);
        assertThat(ask(context, "GET", "soloist/" + "x".repeat(513)).statusCode()).isEqualTo(400);
      }
      assertThat(get(context, "configprops")).contains("management.endpoint");
      eventually(
          () ->
              meters.find("soloist.acquired").tag("name", "BootFixture.Payments.pay").counter()
                  != null);
      eventually(() -> meters.find("soloist.lock").tag("name", "billing").timer() != null);

      link.cut();

      assertThat(ask(context, "GET", "health").statusCode()).isEqualTo(503);
      assertThat(get(context, "health/soloist")).contains("\"DOWN\"", "\"error\"");
      assertThat(get(context, "soloist")).contains("500");
      assertThat(output()).doesNotContain(SECRET);

      link.heal();

      eventually(() -> get(context, "health/soloist").contains("\"UP\""));
    }
  }

  @Test
  void neitherIsThereUnlessBootsPropertiesAllowIt() {
    var context = app().start(MEMORY, "management.health.soloist.enabled=false");

    assertThat(context.getBeanDefinitionNames())
        .doesNotContain("soloistHealthIndicator", "soloistEndpoint");
  }

  @Test
  void listingIsBounded() {
    try (Locker locker = rival("memory:")) {
      IntStream.rangeClosed(0, 1000).forEach(i -> locker.acquire("order-" + i));

      Map<String, Object> all = new SoloistEndpoint(locker.admin()).all();

      assertThat((List<?>) all.get("locks")).hasSize(1000);
      assertThat(all).containsEntry("truncated", true);
    }
  }

  @Test
  void aJobShowsItsScheduleStateReplicasAndHistory() {
    ManualClock clock = new ManualClock(Instant.parse("2030-01-01T00:30:00Z"));
    try (Locker locker = Locker.builder("memory:").clock(clock).nodeName("web-1").build()) {
      locker
          .jobs()
          .schedule(
              ScheduledJob.of("billing", Schedule.fixedRate(Duration.ofHours(1))),
              Runnable::run,
              lease -> {
                throw new IllegalStateException("the bank is down");
              });
      clock.advance(Duration.ofMinutes(31));
      SoloistEndpoint endpoint = new SoloistEndpoint(locker.admin());

      assertThat(endpoint.all().get("replicas")).asString().contains("node=web-1", "version=");
      assertThat(endpoint.all().get("jobs"))
          .asString()
          .contains("state=failing", "nextFiring=2030-01-01T02:00:00Z", "description=");
      assertThat(endpoint.one("billing").get("history"))
          .asString()
          .contains("outcome=failed", "exceptionMessage=the bank is down")
          .doesNotContain("null");
    }
  }
}
