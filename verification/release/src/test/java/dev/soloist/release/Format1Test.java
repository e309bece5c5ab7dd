package dev.soloist.release;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Firing;
import dev.soloist.Lease;
import dev.soloist.LockStatus;
import dev.soloist.Locker;
import dev.soloist.Outcome;
import dev.soloist.RunRecord;
import dev.soloist.SkipReason;
import dev.soloist.postgres.PostgresFence;
import dev.soloist.postgres.StaleTokenException;
import dev.soloist.servers.EtcdServer;
import dev.soloist.servers.PostgresServer;
import dev.soloist.servers.RedisServer;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.options.PutOption;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import redis.clients.jedis.Jedis;

/**
 * Opens what the first release stored. The fixtures are that release's own records, and must never
 * be edited. Their tokens and times lie in the future, so that no clock can stand in for a stored
 * token, and nothing expires.
 */
class Format1Test {
  private static final Path FIXTURES = Path.of("src/test/resources/format-1");
  private static final Instant CLAIMED = Instant.parse("2026-01-01T02:00:00Z");
  private static final String PAUSED = "Mahnläufe/EU";
  private static final long LOWEST_STORED_TOKEN = 4_000_000_000_000_000L;

  @Test
  void kernelLocks(@TempDir Path folder) throws IOException {
    unpack("file.txt", folder);
    Process holder =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:-UsePerfData",
                "-cp",
                "target/test-classes",
                KernelLock.class.getName(),
                folder.resolve("held.lock").toString())
            .start();
    try {
      assertThat(holder.inputReader(UTF_8).readLine()).isEqualTo("true");
      opensWhole("file:" + folder, LOWEST_STORED_TOKEN);
    } finally {
      holder.destroyForcibly();
    }
  }

  /** The other half of the kernel store's format: a process with a lock on the file. */
  static final class KernelLock {
    private KernelLock() {}

    public static void main(String[] args) throws IOException {
      try (FileChannel file = FileChannel.open(Path.of(args[0]), StandardOpenOption.WRITE);
          FileLock lock = file.lock()) {
        System.out.println(lock.isValid());
        System.in.transferTo(OutputStream.nullOutputStream());
      }
    }
  }

  @Test
  void markers(@TempDir Path folder) throws IOException {
    unpack("marker.txt", folder);
    opensWhole("marker:" + folder, LOWEST_STORED_TOKEN);
  }

  @Test
  void redis() throws IOException {
    try (RedisServer redis = RedisServer.launch();
        Jedis client = new Jedis("127.0.0.1", redis.port())) {
      entries("redis.txt").forEach(client::set);
      opensWhole(redis.url(), LOWEST_STORED_TOKEN);
    }
  }

  @Test
  void etcd() throws Exception {
    try (EtcdServer etcd = EtcdServer.launch();
        Client client = Client.builder().endpoints(etcd.endpoint()).build()) {
      long lease = client.getLeaseClient().grant(3600).get().getID();
      for (Map.Entry<String, String> entry : entries("etcd.txt").entrySet()) {
        client
            .getKVClient()
            .put(
                ByteSequence.from(entry.getKey(), UTF_8),
                ByteSequence.from(entry.getValue(), UTF_8),
                PutOption.builder()
                    .withLeaseId(entry.getKey().endsWith("/lock") ? lease : 0)
                    .build())
            .get();
      }
      // Tokens are revisions here, and the first write has the second.
      opensWhole(etcd.url(), 2);
    }
  }

  @Test
  void postgresLeasesAdvisoryLocksAndFence() throws IOException, SQLException {
    try (PostgresServer postgres = PostgresServer.launch();
        Connection session = DriverManager.getConnection(postgres.jdbcUrl());
        Statement sql = session.createStatement()) {
      // Its last statement makes this session the advisory holder.
      sql.execute(Files.readString(FIXTURES.resolve("postgres.sql")));

      opensWhole(postgres.url(), LOWEST_STORED_TOKEN);
      opensWhole(postgres.advisoryUrl() + "?namespace=advisory", LOWEST_STORED_TOKEN);
      session.setAutoCommit(false);
      assertThatThrownBy(() -> PostgresFence.check(session, "books", LOWEST_STORED_TOKEN))
          .isInstanceOf(StaleTokenException.class);
    }
  }

  private static void opensWhole(String url, long lowestToken) {
    try (Locker locker = Locker.open(url)) {
      assertThat(locker.tryAcquire("held")).isEmpty();
      assertThat(locker.admin().locks().flatMap(lock -> lock.holders().stream()))
          .singleElement()
          .satisfies(
              holder -> {
                assertThat(holder.owner().node()).isEqualTo("first-release");
                assertThat(holder.token()).isGreaterThanOrEqualTo(lowestToken);
                assertThat(holder.released()).isFalse();
              });
      assertThat(locker.admin().jobs().map(LockStatus::name))
          .containsExactlyInAnyOrder("billing", PAUSED);

      RunRecord last = locker.admin().inspect("billing").lastRun().orElseThrow();
      assertThat(last.firing()).isEqualTo(CLAIMED);
      assertThat(last.outcome()).isEqualTo(Outcome.SUCCEEDED);
      assertThat(last.token()).isGreaterThanOrEqualTo(lowestToken);
      assertThat(locker.jobs().run("billing", Firing.at(CLAIMED), lease -> {}).skipReason())
          .contains(SkipReason.ALREADY_RUN);
      assertThat(locker.jobs().run(PAUSED, Firing.at(CLAIMED), lease -> {}).skipReason())
          .contains(SkipReason.PAUSED);

      assertThat(locker.withLock("released", Lease::token)).isGreaterThan(last.token());
      Firing next = Firing.at(CLAIMED.plusSeconds(1));
      assertThat(
              locker
                  .jobs()
                  .run(
                      "billing",
                      next,
                      lease -> assertThat(lease.token()).isGreaterThan(last.token()))
                  .ran())
          .isTrue();
    }
  }

  private static void unpack(String fixture, Path folder) throws IOException {
    for (Map.Entry<String, String> entry : entries(fixture).entrySet()) {
      Path file = folder.resolve(entry.getKey());
      Files.createDirectories(file.getParent());
      Files.writeString(file, entry.getValue());
    }
  }

  /** Each entry is a line {@code === key}, the value, and one newline that is not part of it. */
  private static Map<String, String> entries(String fixture) throws IOException {
    Map<String, String> entries = new LinkedHashMap<>();
    Pattern.compile("(?ms)^=== ([^\n]+)\n(.*?)\n(?==== |\\z)")
        .matcher(Files.readString(FIXTURES.resolve(fixture)))
        .results()
        .forEach(entry -> entries.put(entry.group(1), entry.group(2)));
    return entries;
  }
}
