package dev.soloist.testkit;

import java.util.Set;

class MemoryContractTest extends LockStoreContract {
  @Override
  protected String url() {
    return "memory:";
  }

  @Override
  protected Set<Trait> traits() {
    return Set.of(Trait.SINGLE_JVM, Trait.SENDS_HINTS);
  }
}
