package dev.soloist.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Base64;
import org.junit.jupiter.api.Test;

class DashboardTest extends CliFixture {

  @Test
  void servesTheStoreAndOnlyReads() throws Exception {
    locker.admin().pause("billing");
    URI uri = start();

    assertThat(uri.getHost()).isEqualTo("127.0.0.1");
    assertThat(send(HttpRequest.newBuilder(uri)).body()).contains("billing", "Read-only");
    assertThat(send(resume(uri)).statusCode()).isEqualTo(403);
    assertThat(locker.admin().inspect("billing").paused()).isTrue();
  }

  @Test
  void actsForWhoeverHasThePassword() throws Exception {
    locker.admin().pause("billing");
    cli.environment.put("SOLOIST_DASHBOARD_PASSWORD", "long s3cret");
    URI uri = start("--actions");
    String basic = "Basic " + Base64.getEncoder().encodeToString("ops:long s3cret".getBytes(UTF_8));

    assertThat(send(resume(uri)).statusCode()).isEqualTo(401);
    assertThat(send(resume(uri).header("Authorization", basic)).statusCode()).isEqualTo(303);
    assertThat(locker.admin().inspect("billing").paused()).isFalse();
  }

  @Test
  void mistakesNameTheNextStep() throws Exception {
    cli.environment.put("SOLOIST_DASHBOARD_PASSWORD", "");
    cli.run("dashboard", "--actions").failed(Exit.USAGE, "SOLOIST_DASHBOARD_PASSWORD");
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      cli.run("dashboard", "--port", "" + taken.getLocalPort())
          .failed(Exit.USAGE, "another --port");
    }
  }

  private URI start(String... options) throws Exception {
    String[] words = ("dashboard --port 0 " + String.join(" ", options)).strip().split(" ", -1);
    String out = cli.start(words).printed("Ctrl-C").out();
    assertThat(out).doesNotContain("s3cret");
    return URI.create(out.replaceFirst("(?s).* (http:\\S+) .*", "$1"));
  }

  private static HttpRequest.Builder resume(URI uri) {
    return HttpRequest.newBuilder(uri.resolve("action"))
        .POST(HttpRequest.BodyPublishers.ofString("do=resume&name=billing"));
  }

  private static HttpResponse<String> send(HttpRequest.Builder request) throws Exception {
    return HttpClient.newHttpClient().send(request.build(), HttpResponse.BodyHandlers.ofString());
  }
}
