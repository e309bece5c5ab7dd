package dev.soloist.mongodb;

import dev.soloist.testkit.RecordStoreContract;
import org.junit.jupiter.api.BeforeAll;

class MongoRecordsContractTest extends RecordStoreContract {
  @BeforeAll
  static void startServer() {
    Steps.sharedServer();
  }

  @Override
  protected String url() {
    return Steps.sharedServer().url();
  }
}
