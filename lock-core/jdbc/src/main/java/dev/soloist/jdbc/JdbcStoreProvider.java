package dev.soloist.jdbc;

import dev.soloist.spi.LockStore;
import dev.soloist.spi.LockStoreProvider;
import dev.soloist.spi.StoreUrl;
import java.util.Set;

/** Opens {@code jdbc:mysql:}, {@code jdbc:mariadb:} and {@code jdbc:h2:} URLs. */
public final class JdbcStoreProvider implements LockStoreProvider {

  /** For {@link java.util.ServiceLoader}. */
  public JdbcStoreProvider() {}

  @Override
  public Set<String> schemes() {
    return Set.of("jdbc:mysql", "jdbc:mariadb", "jdbc:h2");
  }

  @Override
  public LockStore open(StoreUrl url) {
    return JdbcLockStore.open(url, null);
  }
}
