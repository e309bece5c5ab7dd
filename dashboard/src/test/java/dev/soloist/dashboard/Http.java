package dev.soloist.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;

/** A client of a loopback port that, unlike the JDK's, sends any header as it is given. */
final class Http {
  private final int port;
  private final Map<String, String> headers;

  Http(int port) {
    this(port, Map.of("Host", "localhost:" + port));
  }

  private Http(int port, Map<String, String> headers) {
    this.port = port;
    this.headers = headers;
  }

  record Answer(int status, String head, String body) {
    String header(String name) {
      return first("(?im)^" + name + ": (.*)$", head);
    }

    /** Returns the value of a form's field. */
    String field(String name) {
      return first("name=\"" + name + "\"[^>]* value=\"([^\"]*)\"", body);
    }

    private static String first(String pattern, String text) {
      return Pattern.compile(pattern)
          .matcher(text)
          .results()
          .map(match -> match.group(1))
          .findFirst()
          .orElse("");
    }
  }

  static String basic(String user, String password) {
    return "Basic " + Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
  }

  Http as(String user, String password) {
    return with("Authorization", basic(user, password));
  }

  Http with(String header, String value) {
    Map<String, String> all = new LinkedHashMap<>(headers);
    all.put(header, value);
    return new Http(port, all);
  }

  Answer get(String path) throws IOException {
    return send("GET", path, "");
  }

  Answer post(String path, String form) throws IOException {
    return with("Content-Type", "application/x-www-form-urlencoded").send("POST", path, form);
  }

  /** HTTP/1.0 has no chunks, and ends the answer with the connection. */
  Answer send(String method, String path, String body) throws IOException {
    StringBuilder request = new StringBuilder(method + " " + path + " HTTP/1.0\r\n");
    headers.forEach((name, value) -> request.append(name + ": " + value + "\r\n"));
    request.append("Content-Length: " + body.getBytes(UTF_8).length + "\r\n\r\n" + body);
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      socket.setSoTimeout(60_000);
      socket.getOutputStream().write(request.toString().getBytes(UTF_8));
      String[] parts =
          new String(socket.getInputStream().readAllBytes(), UTF_8).split("\r\n\r\n", 2);
      return new Answer(Integer.parseInt(parts[0].substring(9, 12)), parts[0], parts[1]);
    }
  }
}
