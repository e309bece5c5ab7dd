package dev.soloist.jdbc;

import dev.soloist.testkit.LockStoreContract;
import java.util.Set;

class H2ContractTest extends LockStoreContract {
  @Override
  protected String url() {
    return "jdbc:h2:mem:contract;DB_CLOSE_DELAY=-1";
  }

  @Override
  protected Set<Trait> traits() {
    return Set.of(Trait.SINGLE_JVM);
  }
}
