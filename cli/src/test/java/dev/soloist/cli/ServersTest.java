package dev.soloist.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.servers.EtcdServer;
import dev.soloist.servers.Faketime;
import dev.soloist.servers.PgBouncer;
import dev.soloist.servers.PostgresServer;
import dev.soloist.servers.RedisServer;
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

  private void runsOnceAndPassesTheDoctor(String url) throws Exception {
    try (Cli cli = new Cli(folder, url)) {
      Cli.Call first = cli.run("run", "etl", "--every", "3650d", "--", "echo", "ran");
      assertThat(first.out() + first.err()).isEqualTo("ran\n");
      cli.run("run", "etl", "--every", "3650d", "--", "echo", "ran").failed(75, "already claimed");

      Cli.Call doctor = cli.run("doctor");
      assertThat(doctor.out()).contains("reachability", "round trip", "clock offset");
      assertThat(doctor.code()).as(doctor.out()).isZero();
    }
  }
}
