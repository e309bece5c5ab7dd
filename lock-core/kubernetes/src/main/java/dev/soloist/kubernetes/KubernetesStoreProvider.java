package dev.soloist.kubernetes;

import dev.soloist.spi.LockStore;
import dev.soloist.spi.LockStoreProvider;
import dev.soloist.spi.StoreUrl;
import java.util.Set;

/** Opens {@code kubernetes://NAMESPACE} URLs. Found by {@link java.util.ServiceLoader}. */
public final class KubernetesStoreProvider implements LockStoreProvider {

  /** For the service loader. */
  public KubernetesStoreProvider() {}

  @Override
  public Set<String> schemes() {
    return Set.of("kubernetes");
  }

  @Override
  public LockStore open(StoreUrl url) {
    try {
      return ClusterUrl.open(url);
    } catch (NoClassDefFoundError e) {
      throw new IllegalArgumentException(
          "The Kubernetes client is missing. Add the dependency"
              + " io.fabric8:kubernetes-httpclient-jdk.",
          e);
    }
  }
}
