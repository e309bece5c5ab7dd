package dev.soloist.mongodb;

import dev.soloist.testkit.LockStoreContract;
import org.junit.jupiter.api.BeforeAll;

class MongoContractTest extends LockStoreContract {
  @BeforeAll
  static void startServer() {
    Steps.sharedServer();
  }

  @Override
  protected String url() {
    return Steps.sharedServer().url();
  }
}
