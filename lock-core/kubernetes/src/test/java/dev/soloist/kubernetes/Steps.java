package dev.soloist.kubernetes;

import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.soloist.LockStoreException;
import dev.soloist.servers.KubernetesServer;
import dev.soloist.servers.Programs;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.StoreUrl;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** What the tests of this module share. */
final class Steps {
  static final String LEASES = "/apis/coordination.k8s.io/v1/namespaces/soloist/leases";

  private static KubernetesServer shared;
  private static String token;

  private Steps() {}

  static void assumeInstalled() {
    assumeFalse(Programs.isLeftOut("kube-apiserver"), "kube-apiserver is not installed");
  }

  /** Returns a server that no test stops. It ends with the JVM. */
  static synchronized KubernetesServer server() {
    assumeInstalled();
    if (shared == null) {
      shared = KubernetesServer.launch();
    }
    return shared;
  }

  /** Returns the token of a service account that has the shipped Role and nothing else. */
  static synchronized String token() {
    if (token == null) {
      token = account("soloist", shippedRole());
    }
    return token;
  }

  static String url() {
    return server().url(server().port(), token());
  }

  static String shippedRole() {
    try {
      return Files.readString(Path.of("role.yaml"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Makes a service account with the Role, under the name, and returns its token. */
  static String account(String name, String role) {
    String rbac = "/apis/rbac.authorization.k8s.io/v1/namespaces/soloist/";
    String accounts = "/api/v1/namespaces/soloist/serviceaccounts";
    post(accounts, "metadata: {name: " + name + "}");
    post(rbac + "roles", role.replace("name: soloist", "name: " + name));
    post(
        rbac + "rolebindings",
        """
        metadata: {name: NAME}
        roleRef: {kind: Role, name: NAME}
        subjects: [{kind: ServiceAccount, name: NAME, namespace: soloist}]
        """
            .replace("NAME", name));
    String issued = post(accounts + "/" + name + "/token", "spec: {}").at("/status/token").asText();
    // The authorizer learns of a binding a moment later.
    try (RecordStore records = records(patient(server().url(server().port(), issued), name))) {
      eventually().until(() -> !privileges(records).contains("May not get, list"));
    }
    return issued;
  }

  static String privileges(RecordStore records) {
    return records.diagnose().get(1).detail();
  }

  static JsonNode post(String path, String body) {
    return json(server().request("POST", path, body));
  }

  static JsonNode get(String path) {
    return json(server().request("GET", path, null));
  }

  static JsonNode json(String text) {
    try {
      return new ObjectMapper().readTree(text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the URL in a namespace, with a timeout that a busy machine does not reach. */
  static String patient(String url, String namespace) {
    return url + (url.contains("?") ? "&" : "?") + "timeout=30s&namespace=" + namespace;
  }

  static RecordStore records(String url) {
    return LockStore.open(StoreUrl.parse(url)).records().orElseThrow();
  }

  /** Waits for a condition, through failures of the store. */
  static ConditionFactory eventually() {
    return Awaitility.await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .atMost(Duration.ofSeconds(90))
        .ignoreException(LockStoreException.class);
  }
}
