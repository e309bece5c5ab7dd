package dev.soloist.micrometer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import brave.Tracing;
import brave.handler.MutableSpan;
import brave.handler.SpanHandler;
import brave.propagation.TraceContext;
import dev.soloist.Firing;
import dev.soloist.JobRun;
import dev.soloist.Lease;
import dev.soloist.LockLostException;
import dev.soloist.LockOptions;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import io.micrometer.core.instrument.observation.DefaultMeterObservationHandler;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.micrometer.tracing.brave.bridge.BraveCurrentTraceContext;
import io.micrometer.tracing.brave.bridge.BraveTracer;
import io.micrometer.tracing.handler.DefaultTracingObservationHandler;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.logging.StreamHandler;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ObservationTracerTest extends Replicas {
  private static final LockOptions PAYMENT = LockOptions.defaults().withLabel("payment");

  private final List<MutableSpan> spans = new CopyOnWriteArrayList<>();
  private final Tracing brave =
      closing(
          Tracing.newBuilder()
              .localIp("127.0.0.1")
              .traceId128Bit(true)
              .addSpanHandler(
                  new SpanHandler() {
                    @Override
                    public boolean end(TraceContext context, MutableSpan span, Cause cause) {
                      return spans.add(span);
                    }
                  })
              .build());
  private final ObservationRegistry observations = ObservationRegistry.create();
  private final Locker locker =
      closing(replica().tracer(new ObservationTracer(observations)).build());

  @BeforeEach
  void bridge() {
    BraveTracer tracer =
        new BraveTracer(brave.tracer(), new BraveCurrentTraceContext(brave.currentTraceContext()));
    observations
        .observationConfig()
        .observationHandler(new DefaultTracingObservationHandler(tracer));
  }

  @Test
  void aLocksSpanLiesBetweenItsCallersAndItsWorks() {
    Observation.createNotStarted("request", observations)
        .observe(
            () -> {
              locker.withLock(
                  "payment-7",
                  PAYMENT,
                  lease -> Observation.createNotStarted("work", observations).observe(() -> 1));
            });
    assertThat(spans)
        .extracting(MutableSpan::name)
        .containsExactly("work", "lock payment", "request");
    assertThat(spans.get(0).parentId()).isEqualTo(spans.get(1).id());
    assertThat(spans.get(1).parentId()).isEqualTo(spans.get(2).id());
    assertThat(spans.get(1).tags())
        .containsEntry("soloist.key", "payment-7")
        .containsEntry("outcome", "released")
        .containsKey("soloist.token");
    assertThat(brave.currentTraceContext().get()).isNull();
  }

  @Test
  void aJobsSpanSaysWhetherItWasSkippedFromInsideOrCutOff() {
    locker.jobs().run("a", Firing.manual(), lease -> JobRun.current().orElseThrow().skip("no"));
    locker.jobs().run("a", Firing.manual(), lease -> JobRun.current().orElseThrow().cutOff());

    assertThat(spans)
        .extracting(span -> span.tag("outcome"))
        .containsExactly("skipped", "unfinished");
  }

  @Test
  void otherReplicasSeeTheTraceIdInTheHolderRecord() {
    Lease lease = locker.acquire("a");
    String recorded = other.admin().inspect("a").holders().get(0).owner().traceId();
    assertThat(brave.currentTraceContext().get()).isNull();
    CompletableFuture.runAsync(lease::close).join();
    assertThat(spans).extracting(MutableSpan::traceId).containsExactly(recorded);
    assertThat(recorded).hasSize(32);
  }

  @Test
  void aLossIsAnErrorAndItsLogLineHasTheTraceId() {
    ByteArrayOutputStream log = new ByteArrayOutputStream();
    StreamHandler handler = new StreamHandler(log, new SimpleFormatter());
    Logger logger = Logger.getLogger("dev.soloist");
    logger.addHandler(handler);
    try (Lease lease = locker.acquire("a")) {
      clock.jump(Duration.ofMinutes(1));
    } finally {
      handler.close();
      logger.removeHandler(handler);
    }
    assertThat(spans).hasSize(1);
    assertThat(spans.get(0).error()).isInstanceOf(LockLostException.class);
    assertThat(log.toString(StandardCharsets.UTF_8))
        .contains("'a' lost", "[trace " + spans.get(0).traceId() + "]");
  }

  @Test
  void everyRequestEndsItsSpanWithItsOutcome() {
    other.acquire("taken");
    assertThat(locker.tryAcquire("taken")).isEmpty();
    locker.jobs().run("billing", Firing.at(MIDNIGHT), lease -> {});
    locker.jobs().run("billing", Firing.at(MIDNIGHT), lease -> {});
    failing.add("acquire");
    assertThatThrownBy(() -> locker.acquire("a")).isInstanceOf(LockStoreException.class);
    assertThat(spans)
        .extracting(span -> span.tag("outcome"))
        .containsExactly("busy", "succeeded", "skipped", "store_error");
    assertThat(spans)
        .extracting(span -> span.error() != null)
        .containsExactly(false, false, false, true);
    assertThat(spans.get(2).tags())
        .containsEntry("soloist.firing", MIDNIGHT.toString())
        .containsEntry("soloist.skip.reason", "already_run");
  }

  @Test
  void metersMadeFromObservationsHaveBoundedTags() {
    PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    observations
        .observationConfig()
        .observationHandler(new DefaultMeterObservationHandler(registry));
    for (int i = 0; i < 50; i++) {
      locker.acquire("payment-" + i, PAYMENT).close();
    }
    locker.jobs().run("billing", Firing.manual(), lease -> {});
    assertThat(registry.scrape())
        .contains(
            "soloist_lock_seconds_count{error=\"none\",kind=\"lock\",name=\"payment\",outcome=\"released\"} 50",
            "name=\"billing\",outcome=\"succeeded\"} 1")
        .doesNotContain("payment-");
  }

  public static class WithoutTracing implements Callable<List<String>> {
    @Override
    public List<String> call() {
      List<String> seen = new ArrayList<>();
      ObservationRegistry registry = ObservationRegistry.create();
      registry.observationConfig().observationHandler(context -> true);
      try (Locker locker =
          Locker.builder("memory:").tracer(new ObservationTracer(registry)).build()) {
        locker.withLock(
            "a", lease -> seen.add(registry.getCurrentObservation().getContext().getName()));
      }
      return seen;
    }
  }

  @Test
  void micrometerTracingMayBeAbsent() throws Exception {
    List<URL> kept = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      if (!new File(entry).getName().startsWith("micrometer-tracing")) {
        kept.add(new File(entry).toURI().toURL());
      }
    }
    ClassLoader before = Thread.currentThread().getContextClassLoader();
    try (var bare =
        new URLClassLoader(kept.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      Thread.currentThread().setContextClassLoader(bare);
      assertThatThrownBy(() -> bare.loadClass("io.micrometer.tracing.Tracer"))
          .isInstanceOf(ClassNotFoundException.class);
      Object main = bare.loadClass(WithoutTracing.class.getName()).getConstructor().newInstance();
      assertThat(((Callable<?>) main).call()).isEqualTo(List.of("soloist.lock"));
    } finally {
      Thread.currentThread().setContextClassLoader(before);
    }
  }
}
