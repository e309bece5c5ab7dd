package dev.soloist.jdbc;

import dev.soloist.testkit.LockStoreContract;

class MySqlContractTest extends LockStoreContract {
  @Override
  protected String url() {
    return Product.MYSQL.server().url();
  }
}
