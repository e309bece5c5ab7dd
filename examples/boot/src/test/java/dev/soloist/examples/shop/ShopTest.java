package dev.soloist.examples.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.soloist.servers.PostgresServer;
import dev.soloist.servers.RedisServer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * Two instances of the shop, one of them AOT-processed, under concurrent requests. A failure keeps
 * their logs.
 */
class ShopTest {
  private static final int ORDERS = 25;
  private static final int REQUESTS_PER_ORDER = 8;

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path folder;

  @Test
  void onPostgres() throws Exception {
    runTwoInstances("postgres");
  }

  @Test
  void onRedis() throws Exception {
    try (RedisServer redis = RedisServer.launch()) {
      runTwoInstances("redis", "--soloist.store=", "--soloist.url=" + redis.url());
    }
  }

  private void runTwoInstances(String store, String... storeSettings) throws Exception {
    try (PostgresServer database = PostgresServer.launch()) {
      // Two instances that start together would race to create the shop's tables.
      database.psql(Files.readString(Path.of("src/main/resources/schema.sql")));
      List<String> settings = new ArrayList<>(List.of(storeSettings));
      settings.add("--spring.datasource.url=" + database.jdbcUrl());
      settings.add("--shop.settlement.cron=* * * * * *");
      try (Instance a = new Instance(folder, /* aot= */ false, settings);
          Instance b = new Instance(folder, /* aot= */ true, settings)) {
        a.awaitStart();
        b.awaitStart();
        assertThat(b.output()).contains("Starting AOT-processed Shop");
        List<Instance> instances = List.of(a, b);

        eachOrderIsChargedOnce(instances, database);
        eachFiringIsSettledOnce(instances, database);
        for (Instance instance : instances) {
          metersShowIt(instance);
          assertThat(instance.get("/actuator/health")).contains("\"status\":\"UP\"");
          assertThat(instance.get("/actuator/soloist"))
              .containsIgnoringCase("\"store\":\"" + store)
              .contains("\"name\":\"settlement\"");
        }
      }
    }
  }

  private static void eachOrderIsChargedOnce(List<Instance> instances, PostgresServer database) {
    for (int order = 0; order < ORDERS; order++) {
      List<CompletableFuture<String>> answers = new ArrayList<>();
      for (int i = 0; i < REQUESTS_PER_ORDER; i++) {
        answers.add(instances.get(i % 2).pay(order));
      }
      assertThat(answers.stream().map(CompletableFuture::join))
          .containsOnly("charged", "already paid")
          .containsOnlyOnce("charged");
    }
    assertThat(database.psql("select count(*), count(distinct order_id) from charges"))
        .isEqualTo(ORDERS + "|" + ORDERS);
  }

  private static void eachFiringIsSettledOnce(List<Instance> instances, PostgresServer database) {
    // A skip shows that both instances have reached for the same firing.
    await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () ->
                (meters(instances.get(0)) + meters(instances.get(1)))
                    .contains("soloist_skipped_total{kind=\"job\",name=\"settlement\""));
    assertThat(database.psql("select count(*) - count(distinct firing) from settlements"))
        .isEqualTo("0");
  }

  private static void metersShowIt(Instance instance) {
    String payments = "{kind=\"lock\",name=\"Payments.pay\"} " + ORDERS * REQUESTS_PER_ORDER / 2;
    await()
        .atMost(Duration.ofSeconds(90))
        .untilAsserted(
            () ->
                assertThat(meters(instance))
                    .contains(
                        "soloist_acquired_total" + payments,
                        "soloist_hold_seconds_count" + payments,
                        "soloist_wait_seconds_count",
                        "soloist_held ",
                        "soloist_job_last_success_timestamp_seconds{name=\"settlement\"}")
                    .doesNotContain("payment-"));
  }

  private static String meters(Instance instance) throws Exception {
    return instance.get("/actuator/prometheus");
  }
}
