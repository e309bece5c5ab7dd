package dev.soloist.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.release.DeployedJob.Change;
import dev.soloist.servers.EtcdServer;
import dev.soloist.servers.PostgresServer;
import dev.soloist.servers.RedisServer;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.RecordStore.Write;
import dev.soloist.spi.StoreUrl;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Replaces two replicas one at a time, between the jars of release 1 and today's code. Each deploy
 * starts on an empty store, so that each version also meets what the other has set up.
 */
class RollingDeployTest {
  /** One is a job's name, and the others look like parts of a store's own layout. */
  private static final List<String> RECORD_KEYS = List.of("unchanged", "locks/a", "lock:{b}");

  @AutoClose static final RedisServer REDIS = RedisServer.launch();
  @AutoClose static final PostgresServer POSTGRES = PostgresServer.launch();
  @AutoClose static final EtcdServer ETCD = EtcdServer.launch();

  @AutoClose static Replica oldA;
  @AutoClose static Replica oldB;
  @AutoClose static Replica newA;
  @AutoClose static Replica newB;

  @TempDir Path folder;

  @BeforeAll
  @Timeout(value = 15, unit = TimeUnit.MINUTES)
  static void startJvms() throws Exception {
    Path jar = Replica.release1Jar();
    oldA = Replica.ofRelease1("release-1-a", jar);
    oldB = Replica.ofRelease1("release-1-b", jar);
    newA = Replica.ofToday("today-a");
    newB = Replica.ofToday("today-b");
    assertThat(oldA.ask("origin")).endsWith("/soloist.jar");
    assertThat(newA.ask("origin")).contains("/lock-core/api/target/");
  }

  static Stream<Arguments> deploys() {
    return Stream.of("file", "marker", "redis", "postgres", "advisory", "etcd")
        .flatMap(store -> Stream.of("upgrade", "rollback").map(way -> Arguments.of(store, way)));
  }

  @ParameterizedTest
  @MethodSource("deploys")
  void everyFiringRunsOnceWithoutOverlapAndTokensRise(String store, String way) throws IOException {
    String url = emptyStore(store, store + "_" + way);
    List<Replica> order =
        way.equals("upgrade") ? List.of(oldA, oldB, newA, newB) : List.of(newA, newB, oldA, oldB);
    List<DeployedJob> jobs =
        List.of(
            new DeployedJob(Change.NONE, "unchanged"),
            new DeployedJob(Change.RENAMED, "renamed"),
            new DeployedJob(Change.SCHEDULE_ADDED, "rescheduled"));
    List<RecordStore.Entry> records = List.of();

    order.get(0).ask("open " + url);
    for (int stage = 0; stage < 3; stage++) {
      Replica leaving = order.get(stage);
      Replica joining = order.get(stage + 1);
      joining.ask("open " + url);
      if (records.isEmpty() && !joining.isRelease1()) {
        records = writeRecords(url);
      }
      for (DeployedJob job : jobs) {
        for (int race = 0; race < 4; race++) {
          job.fireAtOnce(race % 2 == 0 ? List.of(leaving, joining) : List.of(joining, leaving));
        }
        job.fireOneAfterTheOther(leaving, joining);
        job.fireOneAfterTheOther(joining, leaving);
      }
      if (!records.isEmpty()) {
        sweepsAndListsOnlyTheJobs(leaving, leaving);
        sweepsAndListsOnlyTheJobs(joining, leaving);
      }
      leaving.ask("close");
    }
    order.get(3).ask("close");
    assertThat(readRecords(url)).isEqualTo(records);
  }

  private static List<RecordStore.Entry> readRecords(String url) {
    try (LockStore store = LockStore.open(StoreUrl.parse(url))) {
      RecordStore records = store.records().orElseThrow();
      return RECORD_KEYS.stream().map(key -> records.read(key).entry()).toList();
    }
  }

  private static List<RecordStore.Entry> writeRecords(String url) {
    try (LockStore store = LockStore.open(StoreUrl.parse(url))) {
      RecordStore records = store.records().orElseThrow();
      return RECORD_KEYS.stream()
          .map(key -> new Write(key, "text", null))
          .map(
              write ->
                  new RecordStore.Entry(
                      write.key(), write.value(), records.write(write).orElseThrow()))
          .toList();
    }
  }

  private static void sweepsAndListsOnlyTheJobs(Replica replica, Replica lastToRun)
      throws IOException {
    // Only release 1 takes a claim under a former name for a run.
    String former = replica.isRelease1() || lastToRun.isRelease1() ? "renamed, " : "";
    assertThat(replica.ask("sweep-and-list"))
        .as("%s", replica)
        .isEqualTo("[" + former + "renamed-2, rescheduled, unchanged]");
  }

  private String emptyStore(String store, String name) {
    String url =
        switch (store) {
          case "redis" -> REDIS.url();
          case "etcd" -> ETCD.url();
          case "postgres" -> newDatabase(name);
          case "advisory" -> newDatabase(name).replaceFirst("postgresql", "postgres-advisory");
          default -> store + ":" + folder.toUri().getRawPath();
        };
    // Release 1 counts a cold JVM's class loading against its first call's time.
    return url + "?timeout=60s&namespace=" + name;
  }

  private static String newDatabase(String name) {
    POSTGRES.createDatabase(name);
    return POSTGRES.url(name);
  }
}
