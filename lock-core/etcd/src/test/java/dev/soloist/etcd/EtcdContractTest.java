package dev.soloist.etcd;

import dev.soloist.servers.EtcdServer;
import dev.soloist.testkit.LockStoreContract;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;

class EtcdContractTest extends LockStoreContract {
  @AutoClose private static final EtcdServer SERVER = EtcdServer.launch();

  @Override
  protected String url() {
    return SERVER.url();
  }

  @Override
  protected Set<Trait> traits() {
    return Set.of(Trait.SENDS_HINTS, Trait.FIRST_COME_FIRST_SERVED, Trait.SHARES_LEASES);
  }
}
