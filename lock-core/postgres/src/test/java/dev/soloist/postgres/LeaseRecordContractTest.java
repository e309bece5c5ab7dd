package dev.soloist.postgres;

import dev.soloist.testkit.RecordStoreContract;

class LeaseRecordContractTest extends RecordStoreContract {
  @Override
  protected String url() {
    return Shared.SERVER.url();
  }
}
