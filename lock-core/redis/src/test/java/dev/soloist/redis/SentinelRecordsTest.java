package dev.soloist.redis;

import dev.soloist.servers.RedisSentinel;
import dev.soloist.servers.RedisServer;
import dev.soloist.testkit.RecordStoreContract;
import org.junit.jupiter.api.AutoClose;

class SentinelRecordsTest extends RecordStoreContract {
  @AutoClose
  private static final RedisSentinel GROUP =
      RedisSentinel.launch(RedisServer.builder().user("app", "pw", Support.PRIVILEGES.split(" ")));

  @Override
  protected String url() {
    return GROUP.url();
  }
}
