package dev.soloist.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofSeconds;

import dev.soloist.JobOptions;
import dev.soloist.JobTask;
import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import dev.soloist.jobs.CatchUp;
import dev.soloist.jobs.Schedule;
import dev.soloist.jobs.ScheduledJob;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.SocketTimeoutException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.logging.Level;
import java.util.logging.Logger;

/**
 * A replica of a made-up shop, whose jobs give the dashboard something to show. Its input is the
 * store's URL, and it ends with its input.
 */
final class ShopMain {
  private static final JobOptions PLAIN = JobOptions.defaults();

  private final Instant started = Instant.now();
  private final Locker locker;
  private final String prefix;
  private final Executor threads = Executors.newCachedThreadPool();

  private ShopMain(Locker locker, String prefix) {
    this.locker = locker;
    this.prefix = prefix;
  }

  /** Takes the replica's name, its clock's lead, and the prefix of all names. */
  public static void main(String[] args) {
    Logger.getLogger("").setLevel(Level.OFF);
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    try (Locker locker =
        Locker.builder(input.readLine())
            .nodeName(args[0])
            .clock(Clock.offset(Clock.systemUTC(), Duration.parse(args[1])))
            .drainTimeout(Duration.ZERO)
            .build()) {
      Runtime.getRuntime().addShutdownHook(new Thread(locker::close));
      new ShopMain(locker, args[2]).start();
      System.out.println(ReplicaMain.DONE);
      input.readLine();
    } catch (IOException | RuntimeException e) {
      System.err.println(e.getMessage());
    } finally {
      System.exit(0);
    }
  }

  /** Pauses one job, and declares another on a replica that then stops, so that it is overdue. */
  static void leaveWorkUndone(String url, String prefix) throws InterruptedException {
    try (Locker locker = Locker.builder(url).nodeName("worker-1").build()) {
      String name = prefix + "warehouse.export";
      new ShopMain(locker, prefix)
          .schedule(
              "warehouse.export",
              every(2),
              PLAIN.withStartWithin(ofSeconds(1)),
              lease -> work(200, 500));
      locker.admin().pause(prefix + "newsletter");
      for (int tries = 0;
          tries < 100 && locker.admin().history(name).findAny().isEmpty();
          tries++) {
        Thread.sleep(100);
      }
    }
  }

  private void start() {
    ZoneId berlin = ZoneId.of("Europe/Berlin");
    schedule("billing", every(10), PLAIN, this::bill);
    schedule("cache.refresh", every(5), PLAIN, lease -> work(80, 400));
    schedule(
        "invoices.send",
        every(10),
        PLAIN.withRetries(2).withRetryBackoff(ofSeconds(1)),
        ShopMain::send);
    schedule(
        "metrics.rollup",
        every(15),
        PLAIN.withCatchUp(CatchUp.ALL).withSpread(true),
        lease -> work(900, 2500));
    schedule(
        "newsletter",
        Schedule.daily(LocalTime.of(9, 30), berlin),
        PLAIN,
        lease -> work(2000, 4000));
    schedule("orders.expire", Schedule.fixedDelay(ofSeconds(8)), PLAIN, lease -> work(300, 900));
    schedule("partners.sync", every(15), PLAIN, ShopMain::sync);
    schedule(
        "reports.daily",
        Schedule.daily(LocalTime.of(2, 0), berlin),
        PLAIN,
        lease -> work(3000, 6000));
    schedule("search.reindex", every(15), PLAIN, lease -> work(9000, 19_000));
    locker.election(prefix + "outbox-relay").start();
    // These are held until the replica ends, or an operator releases them.
    locker.tryAcquire(prefix + "import/tenant-42");
    locker.tryAcquire(prefix + "pdf-renderer", LockOptions.defaults().withPermits(2));
  }

  private void schedule(String name, Schedule schedule, JobOptions options, JobTask<?> task) {
    locker.jobs().schedule(ScheduledJob.of(prefix + name, schedule, options), threads, task);
  }

  private static Schedule every(int seconds) {
    return Schedule.fixedRate(ofSeconds(seconds));
  }

  /**
   * Fails for the first 30 s of every two minutes, but only on schedule, so that a rerun succeeds.
   */
  private void bill(Lease lease) throws InterruptedException, SocketTimeoutException {
    Instant firing = lease.firing().orElseThrow();
    boolean onSchedule =
        firing.toEpochMilli() % 10_000 == 0
            && Duration.between(firing, Instant.now()).toSeconds() < 4;
    work(1200, 2400);
    if (onSchedule && Duration.between(started, firing).toSeconds() % 120 < 30) {
      work(1500, 2000);
      throw new SocketTimeoutException(
          "The payment gateway did not answer for invoice 2026-"
              + firing.getEpochSecond() / 10 % 10_000);
    }
  }

  private static void send(Lease lease) throws InterruptedException, IOException {
    work(400, 1100);
    if (ThreadLocalRandom.current().nextInt(7) == 0) {
      throw new IOException("451 4.3.0 The mail server is busy, try again later");
    }
  }

  private static void sync(Lease lease) throws InterruptedException {
    work(200, 600);
    throw new IllegalStateException(
        "The partner API answered 401: the client certificate has expired");
  }

  private static void work(int leastMillis, int mostMillis) throws InterruptedException {
    Thread.sleep(ThreadLocalRandom.current().nextInt(leastMillis, mostMillis));
  }
}
