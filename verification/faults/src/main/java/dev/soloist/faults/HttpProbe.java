package dev.soloist.faults;

import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;

/** Writes to a store that speaks HTTP. */
final class HttpProbe {
  private final HttpClient client;

  HttpProbe(HttpClient.Builder settings) {
    client =
        settings.version(HttpClient.Version.HTTP_1_1).proxy(HttpClient.Builder.NO_PROXY).build();
  }

  void send(HttpRequest.Builder request, String method, String body)
      throws IOException, InterruptedException {
    request.timeout(Duration.ofNanos(Terms.TIMEOUT));
    request.method(method, HttpRequest.BodyPublishers.ofString(body));
    HttpResponse<String> reply = client.send(request.build(), HttpResponse.BodyHandlers.ofString());
    if (reply.statusCode() / 100 != 2) {
      throw new IOException(reply.body());
    }
  }
}
