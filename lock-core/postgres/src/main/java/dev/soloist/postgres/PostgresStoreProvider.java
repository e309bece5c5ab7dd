package dev.soloist.postgres;

import dev.soloist.spi.LockStore;
import dev.soloist.spi.LockStoreProvider;
import dev.soloist.spi.StoreUrl;
import java.util.Set;

/** Opens both PostgreSQL stores from their URLs. Public only for the service loader. */
public final class PostgresStoreProvider implements LockStoreProvider {
  private static final String ADVISORY = "postgres-advisory";

  /** For the service loader. */
  public PostgresStoreProvider() {}

  @Override
  public Set<String> schemes() {
    return Set.of("jdbc:postgresql", "postgres", "postgresql", ADVISORY);
  }

  @Override
  public LockStore open(StoreUrl url) {
    return url.scheme().equals(ADVISORY)
        ? PostgresAdvisoryLockStore.open(url)
        : PostgresLockStore.open(url);
  }
}
