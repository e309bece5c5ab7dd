package dev.soloist.testkit;

/** The lock store over records, where the store tells its time in whole seconds. */
class CoarseClockContractTest extends OverRecordsContractTest {
  @Override
  protected String url() {
    return "over-records:?precision=1s";
  }
}
