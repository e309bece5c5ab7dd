package dev.soloist.internal.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashMap;
import java.util.Map;

/** An HTTP response. Each one carries the content policy. */
public record Response(int status, Map<String, String> headers, String body) {
  private static final Map<String, String> ALWAYS =
      Map.of(
          "Content-Security-Policy",
          "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
              + " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
          "X-Content-Type-Options",
          "nosniff",
          "Referrer-Policy",
          "same-origin",
          "Cross-Origin-Resource-Policy",
          "same-origin",
          "Cache-Control",
          "no-store");

  static Response of(int status, String type, String body) {
    return new Response(status, ALWAYS, body).with("Content-Type", type + ";charset=UTF-8");
  }

  public static Response text(int status, String message) {
    return of(status, "text/plain", message + "\n");
  }

  /** The location is relative, so that it holds behind any proxy and context path. */
  public static Response redirect(String location) {
    return text(303, "See " + location).with("Location", location);
  }

  Response with(String header, String value) {
    Map<String, String> all = new HashMap<>(headers);
    all.put(header, value);
    return new Response(status, all, body);
  }

  public byte[] bytes() {
    return body.getBytes(UTF_8);
  }
}
