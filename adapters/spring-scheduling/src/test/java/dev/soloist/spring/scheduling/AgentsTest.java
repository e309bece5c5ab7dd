package dev.soloist.spring.scheduling;

import static dev.soloist.spring.scheduling.Cluster.eventually;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

/** Real tracing agents, which write their spans to the console and send nothing. */
@Isolated("An agent keeps the processors busy while it starts")
class AgentsTest {
  @TempDir Path folder;
  @AutoClose final ChildJvms jvms = new ChildJvms();

  @Test
  @SuppressWarnings("AddressSelection") // The address that the agent is given.
  void underDatadogJobsAreGuardedAndKeepTheirSpans() throws Exception {
    InetAddress loopback = InetAddress.getByName("127.0.0.1");
    // The agent asks its collector what it supports. It gets these, and not the default ports.
    try (ServerSocket traces = new ServerSocket(0, 50, loopback);
        DatagramSocket metrics = new DatagramSocket(0, loopback)) {
      List<String> options =
          new ArrayList<>(
              List.of(
                  "-javaagent:target/agents/dd-java-agent.jar",
                  "-Ddd.writer.type=PrintingWriter",
                  "-Ddd.trace.agent.url=http://127.0.0.1:" + traces.getLocalPort(),
                  "-Ddd.dogstatsd.host=127.0.0.1",
                  "-Ddd.dogstatsd.port=" + metrics.getLocalPort(),
                  "-Ddd.agent.timeout=1"));
      Stream.of(
              "trace.startup.logs",
              "instrumentation.telemetry.enabled",
              "remote_configuration.enabled",
              "remote_config.enabled",
              "jmxfetch.enabled",
              "runtime.metrics.enabled",
              "trace.health.metrics.enabled",
              "trace.stats.computation.enabled",
              "trace.service.discovery.enabled",
              "crashtracking.enabled",
              "profiling.enabled",
              "appsec.enabled",
              "iast.enabled",
              "data.streams.enabled",
              "dynamic.instrumentation.enabled",
              "exception.replay.enabled",
              "code.origin.for.spans.enabled",
              "symbol.database.upload.enabled",
              "feature.flags.enabled")
          .forEach(feature -> options.add("-Ddd." + feature + "=false"));

      assertGuardedAndTraced(options, "\"resource\":\"([^\"]+)");
    }
  }

  @Test
  void underOpenTelemetryJobsAreGuardedAndKeepTheirSpans() throws Exception {
    assertGuardedAndTraced(
        List.of(
            "-javaagent:target/agents/opentelemetry-javaagent.jar",
            "-Dotel.traces.exporter=console",
            "-Dotel.metrics.exporter=none",
            "-Dotel.logs.exporter=none",
            "-Dotel.resource.providers.aws.enabled=false",
            "-Dotel.resource.providers.azure.enabled=false",
            "-Dotel.resource.providers.gcp.enabled=false",
            "-Dotel.instrumentation.runtime-telemetry.enabled=false"),
        "'(\\S+)' : .*spring-scheduling");
  }

  private void assertGuardedAndTraced(List<String> options, String spanName) throws Exception {
    Path log = folder.resolve("output");
    ProcessBuilder command = ChildJvms.command(options, TracedApplication.class);
    command.environment().keySet().removeIf(name -> name.matches("(DD|OTEL)_.*"));
    Process process = jvms.start(command.redirectErrorStream(true).redirectOutput(log.toFile()));

    eventually()
        .atMost(ofMinutes(1))
        .until(
            () -> {
              String output = Files.readString(log);
              return !process.isAlive()
                  || (Stream.of("cron ran", "delay ran", "reactive ran").allMatch(output::contains)
                      && spans(output, spanName).contains("TracedApplication.plainCron"));
            });
    process.getOutputStream().close();
    process.waitFor();

    String output = Files.readString(log);
    assertThat(output)
        .contains("cron ran under cron", "delay ran under delay", "reactive ran under reactive")
        .doesNotContain("no lease");
    assertThat(spans(output, spanName))
        .contains(
            "TracedApplication.plainCron",
            "TracedApplication.markedCron",
            "TracedApplication.plainDelay",
            "TracedApplication.markedDelay")
        .allMatch(name -> name.startsWith("TracedApplication."));
  }

  private static Set<String> spans(String output, String spanName) {
    Set<String> names = new TreeSet<>();
    Pattern.compile(spanName).matcher(output).results().forEach(span -> names.add(span.group(1)));
    return names;
  }
}
