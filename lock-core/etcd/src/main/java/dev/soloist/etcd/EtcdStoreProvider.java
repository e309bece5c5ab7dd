package dev.soloist.etcd;

import dev.soloist.spi.LockStore;
import dev.soloist.spi.LockStoreProvider;
import dev.soloist.spi.StoreUrl;
import java.util.Set;

/** Opens {@code etcd://} and {@code etcds://} URLs. Found by {@link java.util.ServiceLoader}. */
public final class EtcdStoreProvider implements LockStoreProvider {

  /** For the service loader. */
  public EtcdStoreProvider() {}

  @Override
  public Set<String> schemes() {
    return Set.of("etcd", "etcds");
  }

  @Override
  public LockStore open(StoreUrl url) {
    Keys keys = new Keys(url.namespace());
    Connection connection =
        Connection.owning(ClientSettings.from(url), url.toString(), url.timeout());
    return new EtcdLockStore(connection, keys, ClientSettings.endpoints(url));
  }
}
