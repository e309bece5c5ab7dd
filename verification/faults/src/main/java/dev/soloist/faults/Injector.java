package dev.soloist.faults;

import static dev.soloist.faults.Terms.SECOND;
import static dev.soloist.faults.Terms.sleep;

import dev.soloist.servers.Pause;
import dev.soloist.servers.TcpProxy;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** Carries out a schedule, on a thread for each target. */
final class Injector {
  private final Backend backend;
  private final List<Replica> replicas;
  private final Journal journal;

  Injector(Backend backend, List<Replica> replicas, Journal journal) {
    this.backend = backend;
    this.replicas = replicas;
    this.journal = journal;
  }

  /** Returns when every fault has healed. One that overruns delays the next on its target. */
  @SuppressWarnings("FutureReturnValueIgnored") // The completion service hands each one back.
  void run(List<Fault> schedule) throws InterruptedException, ExecutionException {
    long origin = System.nanoTime();
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      var lanes = new ExecutorCompletionService<Boolean>(threads);
      for (int target = 0; target <= Fault.SERVER; target++) {
        int lane = target;
        lanes.submit(() -> runLane(schedule, lane, origin));
      }
      for (int done = 0; done <= Fault.SERVER; done++) {
        lanes.take().get();
      }
    } finally {
      threads.shutdownNow();
      // Or a lane could start a replica after the conductor has ended them all.
      threads.awaitTermination(2, TimeUnit.MINUTES);
    }
  }

  private boolean runLane(List<Fault> schedule, int target, long origin)
      throws IOException, InterruptedException {
    for (int id = 0; id < schedule.size(); id++) {
      Fault fault = schedule.get(id);
      if (fault.target() == target) {
        sleep(origin + fault.start() - System.nanoTime());
        backend.prepare(fault.kind());
        journal.write(Event.Type.FAULT, id, fault.kind(), target, fault.amount());
        long length = fault.end() - fault.start();
        switch (fault.kind().scope) {
          case PROCESS -> strikeProcess(replicas.get(target), fault, length);
          case LINK -> strikeLinks(backend.links(target), fault, length);
          case SERVER -> backend.strike(fault, length);
        }
        journal.write(Event.Type.HEAL, id);
      }
    }
    return true;
  }

  private static void strikeProcess(Replica replica, Fault fault, long length)
      throws IOException, InterruptedException {
    if (!replica.process().isAlive()) {
      throw new IOException("Replica " + replica.index + " has ended by itself");
    }
    if (fault.kind() == FaultKind.FREEZE) {
      try (Pause pause = Pause.of(replica.process())) {
        sleep(length);
      }
      return;
    }
    if (fault.kind() == FaultKind.STOP) {
      replica.exit();
    }
    replica.kill();
    if (fault.kind() == FaultKind.SKEW) {
      replica.start(Duration.ofMillis(fault.amount()));
      replica.awaitReport();
    }
    sleep(length);
    replica.kill();
    replica.start(Duration.ZERO);
    replica.awaitReport();
  }

  private static void strikeLinks(List<TcpProxy> links, Fault fault, long length)
      throws InterruptedException {
    long end = System.nanoTime() + length;
    do {
      for (TcpProxy link : links) {
        switch (fault.kind()) {
          case CUT -> link.cut();
          case SILENT -> link.silent();
          case SLOW -> link.slow(Duration.ofMillis(fault.amount()));
          case MUTE -> link.loseReplies();
          default -> link.dropNextReply();
        }
      }
      sleep(fault.kind() == FaultKind.FLAKY ? SECOND / 4 : length);
    } while (System.nanoTime() < end);
    links.forEach(TcpProxy::heal);
  }
}
