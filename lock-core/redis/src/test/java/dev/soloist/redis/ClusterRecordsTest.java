package dev.soloist.redis;

import dev.soloist.servers.RedisCluster;
import dev.soloist.servers.RedisServer;
import dev.soloist.testkit.RecordStoreContract;
import org.junit.jupiter.api.AutoClose;

class ClusterRecordsTest extends RecordStoreContract {
  @AutoClose
  private static final RedisCluster CLUSTER =
      RedisCluster.launch(
          RedisServer.builder()
              .user("app", "pw", (Support.PRIVILEGES + " +cluster|slots +asking").split(" ")));

  @Override
  protected String url() {
    return CLUSTER.url();
  }
}
