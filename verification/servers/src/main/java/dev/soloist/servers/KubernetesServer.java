package dev.soloist.servers;

import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.UUID;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** A Kubernetes API server with RBAC, on an etcd of its own. It has no nodes and no controllers. */
public final class KubernetesServer extends ServerGroup<ServerProcess> {
  /** The Kubernetes namespace in {@link #url()}. */
  public static final String NAMESPACE = "soloist";

  private final EtcdServer etcd;
  private final KubeApiServer api;

  private KubernetesServer(List<String> flags) {
    etcd = EtcdServer.launch();
    api = new KubeApiServer(etcd.endpoint(), flags);
    add(api);
    add(etcd);
  }

  /** Starts both processes, with any further flags for the API server, and makes the namespace. */
  public static KubernetesServer launch(String... flags) {
    return Ports.retryingClashes(() -> launched(new KubernetesServer(List.of(flags))));
  }

  /** Returns the URL of an administrator. */
  @Override
  public String url() {
    return url(port());
  }

  /** Returns the URL of an administrator, through a port such as a {@link TcpProxy}'s. */
  public String url(int port) {
    return url(port, api.adminToken);
  }

  /** Returns a URL that names a kubeconfig with this port and token. */
  public String url(int port, String token) {
    return "kubernetes://" + NAMESPACE + "?kubeconfig=" + kubeconfig(port, token);
  }

  /** Writes a kubeconfig whose current context is called {@code test}. */
  public Path kubeconfig(int port, String token) {
    String text =
        """
        apiVersion: v1
        kind: Config
        current-context: test
        contexts: [{name: test, context: {cluster: test, user: test, namespace: %s}}]
        clusters: [{name: test, cluster: {server: "https://%s:%d", certificate-authority: "%s"}}]
        users: [{name: test, user: {token: "%s"}}]
        """
            .formatted(NAMESPACE, host(), port, certificate(), token);
    return api.workspace.write("kubeconfig-" + UUID.randomUUID(), text);
  }

  /** Returns the certificates that a client must trust, as PEM. */
  public Path certificate() {
    return api.certificate();
  }

  /** Returns a context that trusts the API server, for a client of one's own. */
  public SSLContext sslContext() throws IOException, GeneralSecurityException {
    return api.trustingServer();
  }

  /** Returns the administrator's bearer token. */
  public String adminToken() {
    return api.adminToken;
  }

  /** Sends a request as an administrator, with YAML or JSON, and returns JSON. Errors throw. */
  public String request(String method, String path, @Nullable String body) {
    return api.request(method, path, body);
  }

  /** Returns the API server's process, to stop or freeze it alone. */
  public ServerProcess apiServer() {
    return api;
  }

  /** Returns the etcd beneath. */
  public EtcdServer etcd() {
    return etcd;
  }

  @Override
  void form() {
    api.prepare();
    api.start();
    request("POST", "/api/v1/namespaces", "metadata: {name: " + NAMESPACE + "}");
  }

  @Override
  boolean isReady() {
    return api.answers();
  }
}
