/** The store contract as JUnit tests. */
module dev.soloist.testkit {
  requires static org.jspecify;
  requires dev.soloist;
  requires org.assertj.core;
  requires transitive org.junit.jupiter.api;

  exports dev.soloist.testkit;

  opens dev.soloist.testkit to
      org.junit.platform.commons;

  uses dev.soloist.spi.LockStoreProvider;
}
