package dev.soloist.testkit;

import dev.soloist.testkit.LockStoreContract.Trait;
import java.util.Set;

/** The lock store over records, on records in memory. */
class OverRecordsContractTest extends LockStoreContract {
  @Override
  protected String url() {
    return "over-records:";
  }

  @Override
  protected Set<Trait> traits() {
    return Set.of(Trait.SINGLE_JVM);
  }
}
