package dev.soloist.kubernetes;

import dev.soloist.spi.LockStore;
import dev.soloist.spi.Settings;
import dev.soloist.spi.StoreUrl;
import io.fabric8.kubernetes.client.Config;
import java.time.Duration;

/**
 * Makes stores from an application's own fabric8 configuration, which they leave as it is.
 *
 * <pre>{@code
 * LockStore store = KubernetesLockStore.of(client.getConfiguration(), "billing");
 * }</pre>
 *
 * <p>A store has connections of its own, because a shared client repeats writes that failed.
 */
public final class KubernetesLockStore {
  private KubernetesLockStore() {}

  /** Returns a store in Soloist's namespace {@code default}, whose calls may take 5 s. */
  public static LockStore of(Config config, String kubernetesNamespace) {
    return of(config, kubernetesNamespace, "default", Duration.ofSeconds(5));
  }

  /**
   * Returns a store. It does not connect yet.
   *
   * @param kubernetesNamespace where the Leases are kept
   * @param namespace keeps applications apart there: 1 to 64 ASCII letters, digits, '_', '-' or '.'
   * @param timeout the limit of one call to the store
   * @throws IllegalArgumentException if an argument is not valid
   */
  public static LockStore of(
      Config config, String kubernetesNamespace, String namespace, Duration timeout) {
    if (!kubernetesNamespace.matches("[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?")) {
      throw new IllegalArgumentException(
          "A Kubernetes namespace is 1 to 63 lower-case letters, digits or inner '-', as in"
              + " kubernetes://billing");
    }
    StoreUrl.checkNamespace(namespace);
    ApiServer api =
        new ApiServer(config, kubernetesNamespace, Settings.positive("timeout", timeout));
    return LockStore.over(new LeaseRecords(api, new LeaseFormat(namespace)), timeout);
  }
}
