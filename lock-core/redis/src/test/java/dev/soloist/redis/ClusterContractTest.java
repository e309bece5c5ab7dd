package dev.soloist.redis;

import dev.soloist.servers.RedisCluster;
import dev.soloist.testkit.LockStoreContract;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;

class ClusterContractTest extends LockStoreContract {
  @AutoClose private static final RedisCluster CLUSTER = RedisCluster.launch();

  @Override
  protected String url() {
    return CLUSTER.url();
  }

  @Override
  protected Set<Trait> traits() {
    return Set.of(Trait.SENDS_HINTS);
  }
}
