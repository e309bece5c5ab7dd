package dev.soloist.examples.shop;

import static org.awaitility.Awaitility.await;

import dev.soloist.servers.Ports;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The finished jar, in a JVM of its own. */
final class Instance implements AutoCloseable {
  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final int port = Ports.free();
  private final Path log;
  private final Process process;

  Instance(Path folder, boolean aot, List<String> settings) throws IOException {
    log = folder.resolve(port + ".log");
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Dspring.aot.enabled=" + aot,
                "-jar",
                System.getProperty("shop.jar"),
                "--server.port=" + port));
    command.addAll(settings);
    process =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
  }

  String output() throws IOException {
    return Files.readString(log);
  }

  void awaitStart() {
    await()
        .atMost(Duration.ofMinutes(2))
        .until(
            () -> {
              if (!process.isAlive()) {
                throw new AssertionError(output());
              }
              return output().contains("Started Shop");
            });
  }

  CompletableFuture<String> pay(int order) {
    var request = at("/orders/" + order + "/payment").POST(HttpRequest.BodyPublishers.noBody());
    return http.sendAsync(request.build(), BodyHandlers.ofString()).thenApply(HttpResponse::body);
  }

  String get(String path) throws IOException, InterruptedException {
    return http.send(at(path).build(), BodyHandlers.ofString()).body();
  }

  private HttpRequest.Builder at(String path) {
    return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path));
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
