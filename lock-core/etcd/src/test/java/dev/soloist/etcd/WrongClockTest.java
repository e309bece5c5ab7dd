package dev.soloist.etcd;

import static dev.soloist.etcd.Steps.LONG;
import static dev.soloist.etcd.Steps.eventually;
import static dev.soloist.etcd.Steps.patient;
import static dev.soloist.etcd.Steps.request;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.LockMode;
import dev.soloist.LockStatus;
import dev.soloist.Locker;
import dev.soloist.Outcome;
import dev.soloist.Owner;
import dev.soloist.servers.EtcdServer;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.Claim;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.Release;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * Records whose times disagree with the reader's clock. Nothing in etcd tells which of the two is
 * wrong, so times that are moved ahead also stand for a reader that is behind, and the reverse.
 */
@Execution(ExecutionMode.CONCURRENT)
class WrongClockTest {
  private static final Pattern TIME = Pattern.compile("\\d{4}-\\d\\d-\\d\\dT[\\d:.]+Z");
  private static final Duration DAY = Duration.ofDays(1);
  private static final Duration YEARS = Duration.ofDays(1_000);

  @AutoClose private static final EtcdServer SERVER = EtcdServer.launch();

  private final String namespace = UUID.randomUUID().toString();

  @AutoClose private final LockStore writer = Steps.store(patient(SERVER.url(), namespace));
  @AutoClose private final LockStore reader = Steps.store(patient(SERVER.url(), namespace));

  @Test
  void sweepFromAHostThatIsYearsAheadErasesNothing() {
    for (String host : List.of("a", "b", "c")) {
      run("job-" + host, host, Duration.ZERO);
      moveTimes("job-" + host + "/job", YEARS.negated());
    }
    reader.sweep();
    assertThat(jobs()).containsExactly("job-a", "job-b", "job-c");

    run("own-1", "ahead", Duration.ZERO);
    run("own-2", "ahead", Duration.ZERO);
    reader.sweep();
    assertThat(jobs()).containsExactly("job-a", "job-b", "job-c", "own-1", "own-2");
  }

  @Test
  void sweepForgetsAJobThatTwoHostsAndItsOwnClockShowToBePastRetention() {
    run("old", "a", Duration.ZERO);
    moveTimes("old/job", YEARS.negated());
    run("recent", "a", Duration.ZERO);
    for (String host : List.of("b", "c")) {
      run("ahead-" + host, host, Duration.ZERO);
      moveTimes("ahead-" + host + "/job", YEARS);
    }

    reader.sweep();

    assertThat(jobs()).containsExactly("ahead-b", "ahead-c", "recent");
  }

  @Test
  void fixedDelayRecordedADayAheadIsDueAfterItsDelayAndNoSooner() {
    Duration delay = Duration.ofSeconds(4);
    long start = System.nanoTime();
    run("job", "ahead", delay);
    moveTimes("job/job", DAY);

    eventually()
        .until(() -> reader.acquire(claim("job", "b", delay)) instanceof AcquireResult.Granted);

    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(delay);
  }

  @Test
  void fixedDelayStartsWhenTheRunEndsAlsoIfItsLockWentEarlier() {
    Duration delay = Duration.ofSeconds(4);
    AcquireRequest request = claim("job", "a", delay);
    writer.acquire(request);
    writer.release(Steps.releaseOf(request));
    long released = System.nanoTime();
    eventually().until(() -> System.nanoTime() - released > delay.toNanos());
    long ended = System.nanoTime();
    writer.release(new Release("job", request.holderId(), Duration.ZERO, "s", Outcome.SUCCEEDED));

    eventually()
        .until(() -> reader.acquire(claim("job", "b", delay)) instanceof AcquireResult.Granted);

    assertThat(Duration.ofNanos(System.nanoTime() - ended)).isGreaterThanOrEqualTo(delay);
  }

  @Test
  void newcomerIsToldWhatIsLeftOfADelayRecordedADayAhead() {
    run("job", "ahead", LONG);
    long ended = System.nanoTime();
    moveTimes("job/job", DAY);
    eventually().until(() -> System.nanoTime() - ended > Duration.ofSeconds(3).toNanos());

    AcquireResult.NotDue answer = (AcquireResult.NotDue) reader.acquire(claim("job", "b", LONG));

    assertThat(answer.remaining()).isBetween(LONG.dividedBy(2), LONG.minusSeconds(2));
  }

  @Test
  void holderRecordedADayAheadIsNeitherRobbedNorRewritten() {
    AcquireRequest holder = request("lock", false);
    writer.acquire(holder);
    moveTimes("lock/lock", DAY, "--ignore-lease");

    LockStatus before = reader.inspect("lock");
    try (Locker behind = Locker.builder(reader).build()) {
      assertThat(behind.tryAcquire("lock")).isEmpty();
    }
    assertThat(writer.inspect("lock")).isEqualTo(before);
    assertThat(writer.release(Steps.releaseOf(holder))).isTrue();
  }

  @Test
  void deadHolderRecordedADayAheadGoesWithItsLease() {
    AcquireRequest holder = request("lock", false, Duration.ofSeconds(6));
    writer.acquire(holder);
    writer.close();
    moveTimes("lock/lock", DAY, "--ignore-lease");

    eventually()
        .until(() -> reader.acquire(request("lock", false)) instanceof AcquireResult.Granted);
  }

  private void run(String job, String host, Duration delay) {
    AcquireRequest request = claim(job, host, delay);
    assertThat(writer.acquire(request)).isInstanceOf(AcquireResult.Granted.class);
    writer.release(new Release(job, request.holderId(), Duration.ZERO, "s", Outcome.SUCCEEDED));
  }

  private static AcquireRequest claim(String job, String host, Duration delay) {
    return new AcquireRequest(
        job,
        UUID.randomUUID().toString(),
        LockMode.EXCLUSIVE,
        new Owner(host, 1, null, null),
        LONG,
        Duration.ZERO,
        false,
        new Claim("s", null, delay, Duration.ofMinutes(5), 1));
  }

  private List<String> jobs() {
    return reader.list(null).entries().stream().map(LockStatus::name).toList();
  }

  private void moveTimes(String key, Duration by) {
    moveTimes(key, by, "--ignore-lease=false");
  }

  private void moveTimes(String key, Duration by, String leaseFlag) {
    String path = "/soloist/" + namespace + "/" + key;
    String record = SERVER.etcdctl("get", "--print-value-only", path) + "\n";
    String moved =
        TIME.matcher(record).replaceAll(time -> Instant.parse(time.group()).plus(by).toString());
    assertThat(moved).isNotEqualTo(record);
    SERVER.etcdctl("put", leaseFlag, path, moved);
  }
}
