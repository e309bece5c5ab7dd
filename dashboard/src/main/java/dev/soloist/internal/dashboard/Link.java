package dev.soloist.internal.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;

/** A relative link. Names go into the query, since servers refuse or rewrite odd paths. */
record Link(String page, Map<String, String> query) {

  static Link to(String page) {
    return new Link(page, Map.of());
  }

  static Link job(String name) {
    return to("job").with("name", name);
  }

  static Link action(Action action, String name) {
    return to("action").with("do", Words.id(action)).with("name", name);
  }

  /** Sets a parameter, or removes it if the value is empty. */
  Link with(String name, Object value) {
    Map<String, String> all = new LinkedHashMap<>(query);
    all.put(name, value.toString());
    all.values().remove("");
    return new Link(page, all);
  }

  String href() {
    return query.isEmpty()
        ? page
        : query.entrySet().stream()
            .map(field -> field.getKey() + "=" + URLEncoder.encode(field.getValue(), UTF_8))
            .collect(Collectors.joining("&", page + "?", ""));
  }
}
