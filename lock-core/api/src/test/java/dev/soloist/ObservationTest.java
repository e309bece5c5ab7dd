package dev.soloist;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ObservationTest extends TwoReplicas {

  @Test
  void eventsTellWhatHappenedAndForHowLong() {
    here.jobs().run("job", Firing.at(MIDNIGHT), lease -> clock.advance(seconds(3)));
    here.jobs().run("job", Firing.at(MIDNIGHT), lease -> {});
    there.acquire("a");
    here.tryAcquire("a", PLAIN.withLabel("letters"));
    awaitEvents(
        LockEvent.Type.ACQUIRED,
        LockEvent.Type.RELEASED,
        LockEvent.Type.SKIPPED,
        LockEvent.Type.BUSY);
    assertThat(events.get(1).elapsed()).isEqualTo(seconds(3));
    assertThat(events.get(1).result().flatMap(JobResult::outcome)).contains(Outcome.SUCCEEDED);
    assertThat(events.get(2))
        .hasToString("Job 'job' (2030-01-01T00:00:00Z) skipped: it was already claimed");
    assertThat(events.get(3).label()).contains("letters");
  }

  @Test
  void listenersThatThrowOrStallDoNotBreakLocking() {
    Semaphore stall = new Semaphore(0);
    LockListener throwing =
        event -> {
          throw new IllegalStateException("listener bug");
        };
    try (Locker locker =
        builder(store)
            .listener(throwing)
            .listener(event -> stall.acquireUninterruptibly())
            .build()) {
      for (int i = 0; i < 6000; i++) {
        locker.acquire("a").close();
      }
      Lease lease = locker.acquire("a");
      clock.advance(seconds(100));
      assertThat(lease.isHeld()).isTrue();
    } finally {
      stall.release(100);
    }
  }

  @Test
  void theSpanCoversTheWorkAndItsTraceIdReachesTheStore() {
    List<String> calls = new ArrayList<>();
    LockTracer.Span span =
        new LockTracer.Span() {
          @Override
          public String traceId() {
            return "4bf92f35";
          }

          @Override
          public Lease.Scope enter() {
            calls.add("enter");
            return () -> calls.add("leave");
          }

          @Override
          public void end(LockEvent last, boolean lost) {
            calls.add(last.type().name());
            throw new IllegalStateException("tracer bug");
          }
        };
    try (Locker locker = builder(store).tracer((name, label, firing) -> span).build()) {
      locker.withLock(
          "a", lease -> calls.add(store.inspect("a").holders().get(0).owner().traceId()));
    }
    assertThat(calls).containsExactly("enter", "4bf92f35", "leave", "RELEASED");
  }

  @Test
  void listingsCoverEveryPage() {
    IntStream.range(0, 1200).forEach(i -> there.acquire("lock-" + i));
    there.admin().pause("job");
    assertThat(here.admin().locks()).hasSize(1200);
    assertThat(here.admin().jobs().map(LockStatus::name)).containsExactly("job");
  }

  @Test
  void theDiagnosisShowsAClockOffset() {
    link.on("ping", call -> Optional.of(MIDNIGHT.plusSeconds(60)));
    assertThat(here.admin().diagnose())
        .filteredOn(finding -> finding.severity() == Finding.Severity.WARNING)
        .singleElement()
        .satisfies(finding -> assertThat(finding.detail()).contains("+60000 ms"));
  }

  /** As a tracer written in Kotlin may. */
  @Test
  void aTracerThatThrowsACheckedExceptionDoesNotBreakLocking() {
    LockTracer broken =
        (name, label, firing) -> ObservationTest.<RuntimeException>raise(new IOException());
    try (Locker locker = builder(store).tracer(broken).build()) {
      assertThat(locker.tryAcquire("a")).isPresent();
    }
  }

  @Test
  void aListenerThatThrowsACheckedExceptionDoesNotSilenceTheNext() {
    LockListener broken = event -> ObservationTest.<RuntimeException>raise(new IOException());
    try (Locker locker = builder(store).listener(broken).listener(events::add).build()) {
      locker.acquire("a").close();
      awaitEvents(LockEvent.Type.ACQUIRED, LockEvent.Type.RELEASED);
    }
  }

  @SuppressWarnings("unchecked")
  private static <E extends Throwable> LockTracer.Span raise(Throwable failure) throws E {
    throw (E) failure;
  }
}
