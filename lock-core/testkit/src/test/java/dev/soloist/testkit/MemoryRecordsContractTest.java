package dev.soloist.testkit;

class MemoryRecordsContractTest extends RecordStoreContract {
  @Override
  protected String url() {
    return "memory:";
  }
}
