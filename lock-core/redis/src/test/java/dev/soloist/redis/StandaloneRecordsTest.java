package dev.soloist.redis;

import dev.soloist.servers.RedisServer;
import dev.soloist.testkit.RecordStoreContract;
import org.junit.jupiter.api.AutoClose;

class StandaloneRecordsTest extends RecordStoreContract {
  @AutoClose
  private static final RedisServer SERVER =
      RedisServer.builder().user("app", "pw", Support.PRIVILEGES.split(" ")).launch();

  @Override
  protected String url() {
    return SERVER.url();
  }
}
