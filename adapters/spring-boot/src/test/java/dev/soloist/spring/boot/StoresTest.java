package dev.soloist.spring.boot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.postgres.PostgresLockStore;
import dev.soloist.servers.Certificates;
import dev.soloist.servers.EtcdServer;
import dev.soloist.servers.PostgresServer;
import dev.soloist.servers.RedisCluster;
import dev.soloist.servers.RedisSentinel;
import dev.soloist.servers.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Each store on a real server, with the client versions that this line of Boot manages. */
class StoresTest extends BootFixture {
  private static final String PASSWORD = "p@ss w+rd/?&%:" + SECRET;
  private static final String REDIS = "soloist.store=redis";
  private static final String SPRING = "spring.data.redis.";

  @AutoClose private static PostgresServer postgres;
  @AutoClose private static RedisServer redis;

  @BeforeAll
  static void launch() {
    postgres = PostgresServer.launch();
    redis = RedisServer.builder().user("shop", PASSWORD).launch();
  }

  private App withRedis() {
    return app().auto("(Data)?RedisAuto");
  }

  private App withJdbc() {
    return app().auto("DataSource(Initialization)?Auto|SqlInitialization");
  }

  private static String addresses(List<RedisServer> servers) {
    return servers.stream()
        .map(each -> "127.0.0.1:" + each.port())
        .collect(Collectors.joining(","));
  }

  @Test
  void postgresUrl() {
    assertLocksIn(postgres.url(), app().start("soloist.url=" + postgres.url()));
  }

  @Test
  void redisUrl() {
    assertLocksIn(redis.url(), app().start("soloist.url=" + redis.url()));
  }

  @Test
  void etcdUrlGrantsAndWakesAWaiter() {
    try (EtcdServer etcd = EtcdServer.launch();
        var context = app().start("soloist.url=" + etcd.url(), "soloist.parameters.timeout=30s");
        Locker rival = rival(etcd.url())) {
      assertLocksIn(etcd.url(), context);

      Lease held = rival.acquire("export");
      CompletableFuture<String> waiter =
          CompletableFuture.supplyAsync(
              () ->
                  locker(context)
                      .withLock("export", LockOptions.defaults().withWait(PATIENCE), Lease::name));
      assertThat(locker(context).tryAcquire("export")).isEmpty();
      held.close();

      assertThat(waiter).succeedsWithin(PATIENCE).isEqualTo("export");
    }
  }

  @Test
  void etcdUrlWithTls() {
    try (Certificates certificates = Certificates.create();
        EtcdServer etcd = EtcdServer.builder().tls(certificates).launch();
        var context =
            app()
                .start(
                    "soloist.url=" + etcd.url(),
                    "soloist.parameters.timeout=30s",
                    "soloist.parameters.cacert=" + certificates.caCertificate())) {
      assertThat(context.getBean(Payments.class).pay(3).token()).isPositive();
    }
  }

  @Test
  void wrongPasswordStopsStartUpUnlessTheCheckIsOff() {
    String url = "soloist.url=redis://shop:wrong-" + SECRET + "@127.0.0.1:" + redis.port();

    assertThat(app().analysis(url)).contains("lock store cannot be used", "soloist.check-on-start");

    Payments payments = app().start(url, "soloist.check-on-start=false").getBean(Payments.class);
    assertThatThrownBy(() -> payments.pay(1)).isInstanceOf(LockStoreException.class);
  }

  @Test
  void dataSourceIsReusedAfterTheApplicationHasMigrated(@TempDir Path folder) throws IOException {
    Path script =
        Files.writeString(
            folder.resolve("schema.sql"), PostgresLockStore.schemaSql("shop", "leases"));
    var context =
        withJdbc()
            .start(
                "soloist.store= Postgres ",
                "soloist.parameters.schema=shop",
                "soloist.parameters.table=leases",
                "soloist.parameters.create-schema=false",
                "spring.datasource.url=" + postgres.jdbcUrl(),
                "spring.sql.init.mode=always",
                "spring.sql.init.separator=^^^ END OF SCRIPT ^^^",
                "spring.sql.init.schema-locations=file:" + script);

    assertThat(locker(context).admin().describe()).contains("DataSource");
    assertLocksIn(postgres.url() + "?schema=shop&table=leases", context);
  }

  static class Closer {
    @Bean
    DisposableBean lastWords(Payments payments, Locker locker) {
      return () -> System.out.println("paid under " + payments.pay(9).name());
    }
  }

  @Test
  void lockerOutlivesItsUsersAndReleasesBeforeThePoolCloses() {
    var context =
        app(Closer.class)
            .auto("DataSourceAuto")
            .start(
                "soloist.store=postgres",
                "spring.datasource.url=" + postgres.jdbcUrl(),
                "soloist.defaults.lease=1h");
    Lease forgotten = locker(context).acquire("export");

    context.close();

    assertThat(output()).contains("paid under payment-9");
    assertThat(forgotten.isHeld()).isFalse();
    try (Locker rival = rival(postgres.url())) {
      assertThat(rival.admin().locks()).isEmpty();
    }
  }

  static class TwoDataSources {
    @Bean
    DataSource orders() {
      return new DriverManagerDataSource(postgres.jdbcUrl());
    }

    @Bean
    DataSource reports() {
      return new DriverManagerDataSource(postgres.jdbcUrl());
    }
  }

  @Test
  void storeWithNothingOrTooMuchToReuseStopsStartUp() {
    assertThat(app().analysis("soloist.store=postgres")).contains("needs one DataSource");
    assertThat(app(TwoDataSources.class).analysis("soloist.store=postgres")).contains("@Primary");
    assertThat(app().analysis(REDIS)).contains("spring-boot-starter-data-redis");
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void redisSettingsAreReusedWhateverTheClient(String client) {
    var context =
        withRedis()
            .start(
                REDIS,
                SPRING + "client-type=" + client,
                SPRING + "host=127.0.0.1",
                SPRING + "port=" + redis.port(),
                SPRING + "database=3",
                SPRING + "username=shop",
                SPRING + "password=" + PASSWORD);

    assertLocksIn(redis.url() + "/3", context);
    assertThat(output()).doesNotContain(SECRET);
  }

  @Test
  void redisUrlOfSpringDataIsReused() {
    try (RedisServer plain = RedisServer.builder().password(SECRET).launch();
        var context =
            withRedis()
                .start(
                    REDIS,
                    SPRING + "url=redis://:" + SECRET + "@127.0.0.1:" + plain.port() + "/2")) {
      assertLocksIn(plain.url() + "/2", context);
    }
  }

  @Test
  void sentinelSettingsAreReused() {
    try (RedisSentinel group = RedisSentinel.launch(RedisServer.builder().password(SECRET));
        var context =
            withRedis()
                .start(
                    REDIS,
                    SPRING + "sentinel.master=" + RedisSentinel.MASTER_NAME,
                    SPRING + "sentinel.nodes=" + addresses(group.sentinels()),
                    SPRING + "database=1",
                    SPRING + "password=" + SECRET)) {
      assertLocksIn(group.url() + "/1", context);
    }
  }

  @Test
  void clusterSettingsAreReused() {
    try (RedisCluster cluster = RedisCluster.launch();
        var context =
            withRedis().start(REDIS, SPRING + "cluster.nodes=" + addresses(cluster.members()))) {
      assertLocksIn(cluster.url(), context);
    }
  }

  @Test
  void tlsIsKeptAndTrustsTheSslBundle() {
    try (Certificates certificates = Certificates.create();
        RedisServer secure = RedisServer.builder().tls(certificates).launch()) {
      String url = SPRING + "url=rediss://127.0.0.1:" + secure.port();
      String bundle = SPRING + "ssl.bundle=cache";
      String pem = "spring.ssl.bundle.pem.cache.";
      String trust = pem + "truststore.certificate=file:" + certificates.caCertificate();
      try (var context = withRedis().start(REDIS, url, bundle, trust)) {
        assertThat(context.getBean(Payments.class).pay(3).token()).isPositive();
      }

      assertThat(withRedis().analysis(REDIS, url)).containsIgnoringCase("certif");
      assertThat(
              withRedis()
                  .analysis(
                      REDIS,
                      url,
                      bundle,
                      trust,
                      pem + "keystore.certificate=file:" + certificates.serverCertificate(),
                      pem + "keystore.private-key=file:" + certificates.serverKey()))
          .contains("client certificate");
    }
  }
}
