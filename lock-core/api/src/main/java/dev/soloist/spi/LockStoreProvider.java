package dev.soloist.spi;

import java.util.ServiceLoader;
import java.util.Set;

/** Opens a store from a URL. Found by {@link ServiceLoader}. */
public interface LockStoreProvider {

  /** Returns the schemes that it serves, in lower case, such as {@code jdbc:postgresql}. */
  Set<String> schemes();

  /**
   * Makes a store that owns its client, without connecting.
   *
   * @throws IllegalArgumentException if the URL does not fit the store
   */
  LockStore open(StoreUrl url);
}
