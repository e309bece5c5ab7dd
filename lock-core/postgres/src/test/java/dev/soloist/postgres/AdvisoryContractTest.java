package dev.soloist.postgres;

import dev.soloist.testkit.LockStoreContract;
import java.util.Set;

class AdvisoryContractTest extends LockStoreContract {
  @Override
  protected String url() {
    return Shared.SERVER.advisoryUrl();
  }

  @Override
  protected Set<Trait> traits() {
    return Set.of(Trait.SENDS_HINTS);
  }
}
