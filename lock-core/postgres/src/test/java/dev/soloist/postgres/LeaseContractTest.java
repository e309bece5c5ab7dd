package dev.soloist.postgres;

import dev.soloist.testkit.LockStoreContract;
import java.util.Set;

class LeaseContractTest extends LockStoreContract {
  @Override
  protected String url() {
    return Shared.SERVER.url();
  }

  @Override
  protected Set<Trait> traits() {
    return Set.of(Trait.SENDS_HINTS);
  }
}
