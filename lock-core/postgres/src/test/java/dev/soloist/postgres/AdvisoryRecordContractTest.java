package dev.soloist.postgres;

import dev.soloist.testkit.RecordStoreContract;

class AdvisoryRecordContractTest extends RecordStoreContract {
  @Override
  protected String url() {
    return Shared.SERVER.advisoryUrl();
  }
}
