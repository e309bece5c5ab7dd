package dev.soloist.kubernetes;

import dev.soloist.spi.LockStore;
import dev.soloist.spi.StoreUrl;
import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.Config;
import java.io.File;
import org.jspecify.annotations.Nullable;

/** Finds the cluster, the credentials and the Kubernetes namespace that a URL stands for. */
final class ClusterUrl {
  private ClusterUrl() {}

  static LockStore open(StoreUrl url) {
    url.allowOnly("kubeconfig", "context");
    boolean oneName =
        !url.hasEndpoints()
            || (url.endpoints(1).size() == 1 && url.endpoints(1).get(0).port() == 1);
    if (!oneName || url.path().length() > 1 || url.user().or(url::password).isPresent()) {
      throw new IllegalArgumentException(
          "Write the URL as kubernetes://NAMESPACE. The server and the credentials come from the"
              + " pod's service account or a kubeconfig.");
    }
    Config config =
        config(url.parameter("kubeconfig").orElse(null), url.parameter("context").orElse(null));
    String place = url.hasEndpoints() ? url.endpoints(1).get(0).host() : config.getNamespace();
    if (place == null) {
      throw new IllegalArgumentException(
          "The kubeconfig's context names no namespace. Write the URL as kubernetes://NAMESPACE.");
    }
    return KubernetesLockStore.of(config, place, url.namespace(), url.timeout());
  }

  private static Config config(@Nullable String file, @Nullable String context) {
    if (file != null && !new File(file).isFile()) {
      throw new IllegalArgumentException("The URL's kubeconfig is not a file. Check its path.");
    }
    Config config;
    try {
      config =
          file == null
              ? Config.autoConfigure(context)
              : Config.fromKubeconfig(context, new File(file));
    } catch (RuntimeException e) {
      // A parser's message quotes the file, which holds credentials.
      throw new IllegalArgumentException(
          "The kubeconfig cannot be read. Check it with: kubectl config view");
    }
    // The client falls back on the current context, which may be another cluster.
    NamedContext found = config.getCurrentContext();
    if (context != null && (found == null || !context.equals(found.getName()))) {
      throw new IllegalArgumentException(
          "The kubeconfig lacks the URL's context. List them with: kubectl config get-contexts");
    }
    if (config.getMasterUrl().startsWith(Config.DEFAULT_MASTER_URL)
        && config.getCaCertFile() == null
        && config.getCaCertData() == null) {
      throw new IllegalArgumentException(
          "No Kubernetes cluster is configured. Run in a pod with a service account, or name a"
              + " kubeconfig that has a current context, in KUBECONFIG or with ?kubeconfig=PATH.");
    }
    return config;
  }
}
