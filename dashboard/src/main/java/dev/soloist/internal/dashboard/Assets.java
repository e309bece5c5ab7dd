package dev.soloist.internal.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Optional;

/** The style sheet, the script and the icon. A link to one changes when its content does. */
final class Assets {
  private static final Map<String, Response> ALL =
      Map.ofEntries(
          load("dashboard.css", "text/css"),
          load("dashboard.js", "text/javascript"),
          load("icon.svg", "image/svg+xml"));

  private Assets() {}

  static Optional<Response> find(String name) {
    return Optional.ofNullable(ALL.get(name));
  }

  static String link(String name) {
    return name + "?v=" + Integer.toHexString(find(name).orElseThrow().body().hashCode());
  }

  private static Map.Entry<String, Response> load(String name, String type) {
    try (InputStream in = requireNonNull(Assets.class.getResourceAsStream(name), name)) {
      return Map.entry(
          name,
          Response.of(200, type, new String(in.readAllBytes(), UTF_8))
              .with("Cache-Control", "private, max-age=86400"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
