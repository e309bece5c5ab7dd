package dev.soloist.servers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import org.jspecify.annotations.Nullable;

/** Puts credentials into URLs. */
final class Urls {
  private Urls() {}

  /** Returns {@code user:password@}, or nothing without a password. */
  static String userInfo(@Nullable String user, @Nullable String password) {
    return password == null
        ? ""
        : (user == null ? "" : encode(user)) + ":" + encode(password) + "@";
  }

  static String encode(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }
}
