package dev.soloist.redis;

import dev.soloist.servers.RedisServer;
import dev.soloist.testkit.LockStoreContract;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;

class StandaloneContractTest extends LockStoreContract {
  @AutoClose private static final RedisServer SERVER = RedisServer.launch();

  @Override
  protected String url() {
    return SERVER.url();
  }

  @Override
  protected Set<Trait> traits() {
    return Set.of(Trait.SENDS_HINTS);
  }
}
