package dev.soloist.mongodb;

import dev.soloist.spi.LockStore;
import dev.soloist.spi.LockStoreProvider;
import dev.soloist.spi.StoreUrl;
import java.util.Set;

/**
 * Opens {@code mongodb://} and {@code mongodb+srv://} URLs. Found by {@link
 * java.util.ServiceLoader}.
 */
public final class MongoStoreProvider implements LockStoreProvider {

  /** For the service loader. */
  public MongoStoreProvider() {}

  @Override
  public Set<String> schemes() {
    return Set.of("mongodb", "mongodb+srv");
  }

  @Override
  public LockStore open(StoreUrl url) {
    try {
      OwnClient client = new OwnClient(url);
      Commands commands =
          new Commands(client::database, client::close, url.toString(), url.timeout());
      return LockStore.over(new MongoRecords(commands, url.namespace()), url.timeout());
    } catch (NoClassDefFoundError e) {
      throw new IllegalArgumentException(
          "The MongoDB driver is missing. Add the dependency org.mongodb:mongodb-driver-sync.", e);
    }
  }
}
