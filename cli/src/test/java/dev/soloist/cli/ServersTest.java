package dev.soloist.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.soloist.servers.EtcdServer;
import dev.soloist.servers.Faketime;
import dev.soloist.servers.KubernetesServer;
import dev.soloist.servers.MongoServer;
import dev.soloist.servers.MySqlServer;
import dev.soloist.servers.PgBouncer;
import dev.soloist.servers.Ports;
import dev.soloist.servers.PostgresServer;
import dev.soloist.servers.Programs;
import dev.soloist.servers.RedisServer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The one jar reaches every kind of store. */
class ServersTest {
  @TempDir Path folder;

  @Test
  void kernelFileLocks() throws Exception {
    runsOnceAndPassesTheDoctor("file:" + folder.resolve("locks"));
  }

  @Test
  void redis() throws Exception {
    try (RedisServer redis = RedisServer.builder().password("right-s3cret").launch();
        Cli cli = new Cli(folder, redis.url())) {
      runsOnceAndPassesTheDoctor(redis.url());

      redis.cli("CONFIG", "SET", "maxmemory", "100mb", "maxmemory-policy", "allkeys-lru");
      assertThat(cli.run("doctor").out()).containsPattern("eviction.* warning .*allkeys-lru");
      cli.run("jobs", "--store", redis.url().replace("right", "wrong")).failed(69, "password");

      redis.stop();
      Cli.Call down = cli.run("run", "etl", "--skip-exit-code", "0", "--", "echo", "ran");
      down.failed(69, ":" + redis.port());
      assertThat(down.out()).isEmpty();
      assertThat(cli.run("doctor").code()).isEqualTo(69);
    }
  }

  @Test
  void postgres() throws Exception {
    try (PostgresServer postgres = PostgresServer.launch();
        PgBouncer pooler = PgBouncer.launch(postgres, PgBouncer.Mode.TRANSACTION);
        Cli cli = new Cli(folder, pooler.advisoryUrl())) {
      runsOnceAndPassesTheDoctor(postgres.url());
      runsOnceAndPassesTheDoctor(postgres.advisoryUrl() + "?namespace=advisory");

      Cli.Call doctor = cli.run("doctor");
      assertThat(doctor.out()).containsPattern("error .*(?i)pool");
      assertThat(doctor.code()).isEqualTo(69);
    }
  }

  @Test
  void etcd() throws Exception {
    try (EtcdServer etcd = EtcdServer.launch()) {
      runsOnceAndPassesTheDoctor(etcd.url() + "?timeout=30s");
    }
  }

  @Test
  void mySql() throws Exception {
    assumeFalse(Programs.isLeftOut("mysqld"), "mysqld is not installed");
    try (MySqlServer mySql = MySqlServer.launchMySql()) {
      worksUntilItStops(mySql.url() + "&timeout=30s", mySql::stop);
    }
  }

  @Test
  void mariaDb() throws Exception {
    try (MySqlServer mariaDb = MySqlServer.launchMariaDb();
        Cli cli = new Cli(folder, mariaDb.url(MySqlServer.DATABASE, MySqlServer.USER, "s3cret"))) {
      cli.run("jobs").failed(69, "denied");
      worksUntilItStops(mariaDb.url() + "&timeout=30s", mariaDb::stop);
    }
  }

  @Test
  void mongoDb() throws Exception {
    assumeFalse(Programs.isLeftOut("mongod"), "mongod is not installed");
    try (MongoServer mongo = MongoServer.launch()) {
      worksUntilItStops(mongo.url() + "?timeout=30s", mongo::stop);
    }
  }

  @Test
  void kubernetes() throws Exception {
    assumeFalse(Programs.isLeftOut("kube-apiserver"), "kube-apiserver is not installed");
    try (KubernetesServer kubernetes = KubernetesServer.launch()) {
      worksUntilItStops(kubernetes.url() + "&timeout=30s", kubernetes.apiServer()::stop);
    }
  }

  @Test
  void h2WorksOnceItsDriverIsWhereTheErrorSays() throws Exception {
    String url = "jdbc:h2:" + folder.resolve("locks") + "?timeout=30s";
    try (Cli cli = new Cli(folder, url)) {
      Path driver = cli.jar.resolveSibling("drivers/h2.jar");
      cli.jar = Files.copy(cli.jar, folder.resolve("soloist.jar"));
      cli.run("run", "etl", "--", "true").failed(64, "drivers/h2.jar");
      cli.run("jobs", "--store", "jdbc:mysql://app:s3cret@127.0.0.1:" + Ports.free() + "/app")
          .failed(64, "drivers/mysql-connector-j.jar");

      Files.copy(driver, Files.createDirectory(folder.resolve("drivers")).resolve("h2.jar"));
      runsOnceAndPassesTheDoctor(cli);

      // One process at a time can open the file.
      Cli.Call holder = cli.hold("backup");
      cli.run("run", "backup", "--", "true").failed(69, "in use");
      assertThat(holder.endInput().code()).isZero();
    }
  }

  @Test
  void hostsWhoseClocksDifferEitherWayRunAFiringOnce() throws Exception {
    List<String> outputs = new ArrayList<>();
    try (RedisServer redis = RedisServer.launch();
        Cli cli = new Cli(folder, redis.url())) {
      for (String clock :
          List.of("2021-05-05T11:58:30Z", "2021-05-05T12:00:20Z", "2021-05-05T13:00:05Z")) {
        cli.environment.putAll(
            Faketime.environment(Duration.between(Instant.now(), Instant.parse(clock))));
        outputs.add(
            cli.run("run", "etl", "--every", "1h", "--", "sh", "-c", "printf %s $SOLOIST_FIRING")
                .out());
      }
    }
    assertThat(outputs).containsExactly("2021-05-05T12:00:00Z", "", "2021-05-05T13:00:00Z");
  }

  private void worksUntilItStops(String url, Runnable stop) throws Exception {
    try (Cli cli = new Cli(folder, url)) {
      runsOnceAndPassesTheDoctor(cli);
      assertThat(cli.run("jobs").out()).containsPattern("etl .* succeeded");

      Cli.Call holder = cli.hold("backup");
      assertThat(cli.run("locks").out()).contains("backup").doesNotContain("etl");
      assertThat(holder.endInput().code()).as(holder.err()).isZero();

      stop.run();
      cli.environment.put("SOLOIST_URL", url.replace("timeout=30s", "timeout=1s"));
      Cli.Call down = cli.run("run", "backup", "--skip-exit-code", "0", "--", "echo", "ran");
      down.failed(69, url.substring(0, url.indexOf("//")));
      assertThat(down.out()).isEmpty();
    }
  }

  private void runsOnceAndPassesTheDoctor(String url) throws Exception {
    try (Cli cli = new Cli(folder, url)) {
      runsOnceAndPassesTheDoctor(cli);
    }
  }

  private static void runsOnceAndPassesTheDoctor(Cli cli) throws Exception {
    Cli.Call first = cli.run("run", "etl", "--every", "3650d", "--", "echo", "ran");
    assertThat(first.out() + first.err()).isEqualTo("ran\n");
    cli.run("run", "etl", "--every", "3650d", "--", "echo", "ran").failed(75, "already claimed");

    Cli.Call doctor = cli.run("doctor");
    assertThat(doctor.out()).contains("reachability", "round trip", "clock offset");
    assertThat(doctor.code()).as(doctor.out()).isZero();
    assertThat(doctor.err()).isEmpty();
  }
}
