package dev.soloist.kubernetes;

import static dev.soloist.Finding.Severity.ERROR;
import static dev.soloist.Finding.Severity.OK;

import com.fasterxml.jackson.databind.JsonNode;
import dev.soloist.Finding;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Checks the server's version and the account's rights, with requests that anybody may make. */
record Doctor(ApiServer api) {
  private static final int OLDEST_MINOR = 25;

  List<Finding> findings() {
    return List.of(version(api.send("GET", "/version", null).body()), rights());
  }

  static Finding version(JsonNode version) {
    // Managed clusters say "34+".
    int minor = Integer.parseInt("0" + version.path("minor").asText().replaceAll("\\D", ""));
    String found = "Kubernetes 1." + minor;
    return minor >= OLDEST_MINOR
        ? new Finding("server version", OK, found)
        : new Finding("server version", ERROR, found + ". Upgrade to 1." + OLDEST_MINOR + ".");
  }

  private Finding rights() {
    List<String> missing =
        Stream.of("get", "list", "create", "patch", "delete").filter(verb -> !may(verb)).toList();
    String leases = " leases in " + api.namespace();
    return missing.isEmpty()
        ? new Finding("privileges", OK, "May get, list, create, patch and delete" + leases)
        : new Finding(
            "privileges",
            ERROR,
            "May not " + String.join(", ", missing) + leases + ". Add that to the account's Role.");
  }

  private boolean may(String verb) {
    Map<String, String> action =
        Map.of(
            "namespace",
            api.namespace(),
            "group",
            "coordination.k8s.io",
            "resource",
            "leases",
            "verb",
            verb);
    return api.send(
            "POST",
            "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
            Map.of("spec", Map.of("resourceAttributes", action)))
        .body()
        .at("/status/allowed")
        .asBoolean();
  }
}
