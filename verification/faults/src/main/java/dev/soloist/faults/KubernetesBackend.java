package dev.soloist.faults;

import dev.soloist.servers.KubernetesServer;
import dev.soloist.servers.Server;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.security.GeneralSecurityException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An API server on an etcd of its own. */
final class KubernetesBackend extends Backend {
  private static final String CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";

  private final KubernetesServer cluster;
  private @Nullable HttpProbe probe;

  private KubernetesBackend(KubernetesServer cluster) {
    super(List.of(cluster.apiServer()));
    this.cluster = cluster;
  }

  static KubernetesBackend launch() {
    return new KubernetesBackend(KubernetesServer.launch());
  }

  @Override
  Server server() {
    return cluster;
  }

  @Override
  String url(int replica) {
    return withTimeLimit(cluster.url(links(replica).get(0).port()));
  }

  @Override
  void probe() throws IOException, InterruptedException, GeneralSecurityException {
    if (probe == null) {
      cluster.request("POST", CONFIG_MAPS, "metadata: {name: probe}");
      probe = new HttpProbe(HttpClient.newBuilder().sslContext(cluster.sslContext()));
    }
    probe.send(
        HttpRequest.newBuilder(URI.create(cluster.apiServer().url() + CONFIG_MAPS + "/probe"))
            .header("Authorization", "Bearer " + cluster.adminToken())
            .header("Content-Type", "application/json"),
        "PUT",
        "{\"metadata\":{\"name\":\"probe\"},\"data\":{\"at\":\"" + System.nanoTime() + "\"}}");
  }
}
