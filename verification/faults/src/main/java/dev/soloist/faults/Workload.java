package dev.soloist.faults;

import static dev.soloist.faults.Terms.HOT;
import static dev.soloist.faults.Terms.LEASE;
import static dev.soloist.faults.Terms.LOCKS;
import static dev.soloist.faults.Terms.MILLI;
import static dev.soloist.faults.Terms.PERIOD_MILLIS;
import static dev.soloist.faults.Terms.PERMITS;
import static dev.soloist.faults.Terms.POOL;
import static dev.soloist.faults.Terms.READ_WRITE;
import static dev.soloist.faults.Terms.SECOND;
import static dev.soloist.faults.Terms.daemon;
import static dev.soloist.faults.Terms.sleep;

import dev.soloist.Firing;
import dev.soloist.JobResult;
import dev.soloist.Lease;
import dev.soloist.LockBusyException;
import dev.soloist.LockLostException;
import dev.soloist.LockMode;
import dev.soloist.LockOptions;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.SkipReason;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** A replica's work, through the public API: a thread for each job and for each lock. */
final class Workload {
  private static final long SAMPLE = 50 * MILLI;
  private static final int BACKLOG = 2;

  private final Locker locker;
  private final Journal journal;
  private final int counterPort;
  private final AtomicLong requests = new AtomicLong();
  private final List<Thread> threads = new ArrayList<>();
  private volatile boolean stopping;

  private interface Loop {
    void run() throws IOException, InterruptedException;
  }

  Workload(Locker locker, Journal journal, int counterPort) {
    this.locker = locker;
    this.journal = journal;
    this.counterPort = counterPort;
  }

  void start(int jobs, SplittableRandom seeds) {
    for (int i = 0; i < jobs; i++) {
      String job = Terms.job(i);
      long phase = i * PERIOD_MILLIS / jobs;
      SplittableRandom random = seeds.split();
      spawn(job, () -> fire(job, phase, random));
    }
    for (String lock : LOCKS) {
      SplittableRandom random = seeds.split();
      spawn(lock, () -> contend(lock, random));
    }
  }

  void stop() throws InterruptedException {
    stopping = true;
    for (Thread thread : threads) {
      thread.join();
    }
  }

  private void spawn(String name, Loop loop) {
    threads.add(
        daemon(
            name,
            () -> {
              try {
                loop.run();
              } catch (IOException | InterruptedException e) {
                // An interrupt here has leaked out of the job that it was meant for.
                throw new IllegalStateException(e);
              }
            }));
  }

  /** Asks for late firings too, but for so few that a backlog cannot keep the store overloaded. */
  private void fire(String job, long phase, SplittableRandom random) throws InterruptedException {
    long tick = (System.currentTimeMillis() / PERIOD_MILLIS + 1) * PERIOD_MILLIS + phase;
    for (; !stopping; tick += PERIOD_MILLIS) {
      sleep((tick - System.currentTimeMillis()) * MILLI);
      // Now and then the first job outlasts its lease, and with it several of its own firings.
      boolean slow = job.equals(Terms.job(0)) && random.nextInt(20) == 0;
      long length = slow ? LEASE + SECOND / 2 : random.nextLong(20 * MILLI);
      long id = requests.incrementAndGet();
      journal.write(Event.Type.ASK, id, job, LockMode.EXCLUSIVE, tick);
      try {
        JobResult result =
            locker
                .jobs()
                .run(
                    job,
                    Firing.at(Instant.ofEpochMilli(tick)),
                    lease -> {
                      granted(id, lease);
                      work(id, lease, length);
                      journal.write(Event.Type.END, id);
                    });
        journal.write(
            Event.Type.ANSWER, id, result.skipReason().map(Enum::name).orElse(Request.DONE));
      } catch (LockStoreException | LockLostException e) {
        journal.write(Event.Type.ANSWER, id, Request.FAILED, e);
      }
      long behind = (System.currentTimeMillis() - tick) / PERIOD_MILLIS;
      tick += Math.max(0, behind - BACKLOG) * PERIOD_MILLIS;
    }
  }

  private void contend(String name, SplittableRandom random)
      throws IOException, InterruptedException {
    LockOptions patient = LockOptions.defaults().withWait(Duration.ofNanos(LEASE));
    long longest =
        switch (name) {
          case HOT -> 30 * MILLI;
          case READ_WRITE -> LEASE / 4;
          default -> 2 * LEASE;
        };
    try (Counters.Client counter = new Counters.Client(counterPort)) {
      while (!stopping) {
        LockMode mode = LockMode.EXCLUSIVE;
        LockOptions options = patient;
        if (name.equals(POOL)) {
          mode = LockMode.permits(PERMITS);
          options = patient.withPermits(PERMITS);
        } else if (name.equals(READ_WRITE) && random.nextInt(4) > 0) {
          mode = LockMode.SHARED;
          options = patient.shared();
        }
        hold(name, mode, options, random.nextLong(longest), counter);
        sleep(random.nextLong(50 * MILLI, 600 * MILLI));
      }
    }
  }

  private void hold(
      String name, LockMode mode, LockOptions options, long length, Counters.Client counter)
      throws IOException {
    long id = requests.incrementAndGet();
    journal.write(Event.Type.ASK, id, name, mode, 0);
    try (Lease lease = locker.acquire(name, options)) {
      granted(id, lease);
      if (mode.equals(LockMode.EXCLUSIVE)) {
        long value = counter.read(lease);
        work(id, lease, length);
        counter.update(lease, value + 1);
      } else {
        work(id, lease, length);
      }
      journal.write(Event.Type.END, id);
    } catch (LockBusyException e) {
      journal.write(Event.Type.ANSWER, id, SkipReason.BUSY);
      return;
    } catch (LockStoreException e) {
      journal.write(Event.Type.ANSWER, id, Request.FAILED, e);
      return;
    }
    journal.write(Event.Type.ANSWER, id, Request.DONE);
  }

  private void granted(long id, Lease lease) {
    journal.write(Event.Type.GRANT, id, lease.token());
    lease.onLost(() -> journal.write(Event.Type.LOST, id));
  }

  /** Goes on after a loss unless interrupted, so that signals and the fence are put to the test. */
  private void work(long id, Lease lease, long length) {
    long end = System.nanoTime() + length;
    while (true) {
      long now = System.nanoTime();
      if (lease.isHeld()) {
        journal.writeAt(now, Event.Type.HELD, id);
      }
      if (now >= end || stopping || Thread.currentThread().isInterrupted()) {
        return;
      }
      LockSupport.parkNanos(Math.min(SAMPLE, end - now));
    }
  }
}
