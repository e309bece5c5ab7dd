package dev.soloist.jdbc;

import dev.soloist.testkit.LockStoreContract;

class MariaDbContractTest extends LockStoreContract {
  @Override
  protected String url() {
    return Product.MARIADB.server().url();
  }
}
