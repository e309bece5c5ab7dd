package dev.soloist.kubernetes;

import dev.soloist.testkit.LockStoreContract;
import org.junit.jupiter.api.BeforeAll;

/** Runs as a service account with the shipped Role, which proves that Role sufficient. */
class KubernetesContractTest extends LockStoreContract {
  @BeforeAll
  static void startServer() {
    Steps.token();
  }

  @Override
  protected String url() {
    return Steps.url();
  }
}
