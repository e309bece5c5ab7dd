package dev.soloist.kubernetes;

import dev.soloist.testkit.RecordStoreContract;
import org.junit.jupiter.api.BeforeAll;

/** Runs as a service account with the shipped Role, which proves that Role sufficient. */
class LeaseRecordsContractTest extends RecordStoreContract {
  @BeforeAll
  static void startServer() {
    Steps.token();
  }

  @Override
  protected String url() {
    return Steps.url();
  }
}
