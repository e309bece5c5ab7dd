package dev.soloist.faults;

import static dev.soloist.faults.Terms.sleep;

import dev.soloist.servers.EtcdCluster;
import dev.soloist.servers.Server;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.nio.file.Path;

/** Three members of etcd. */
final class EtcdBackend extends Backend {
  private final EtcdCluster cluster;
  private final HttpProbe probe = new HttpProbe(HttpClient.newBuilder());

  private EtcdBackend(EtcdCluster cluster) {
    super(cluster.members());
    this.cluster = cluster;
  }

  static EtcdBackend launch() {
    return new EtcdBackend(EtcdCluster.launch());
  }

  @Override
  Server server() {
    return cluster;
  }

  /** Through each member, since a replica's call may go to any. The key is "probe". */
  @Override
  void probe() throws IOException, InterruptedException {
    for (String endpoint : cluster.endpoints()) {
      URI put = URI.create(endpoint + "/v3/kv/put");
      probe.send(HttpRequest.newBuilder(put), "POST", "{\"key\":\"cHJvYmU=\"}");
    }
  }

  @Override
  void strike(Fault fault, long length) throws InterruptedException {
    switch (fault.kind()) {
      case LEADER_LOSS -> {
        cluster.leader().kill();
        cluster.leader();
        sleep(length);
        cluster.start();
      }
      case RESTORE -> {
        Path snapshot = cluster.leader().snapshot();
        sleep(length);
        cluster.restore(snapshot);
      }
      default -> super.strike(fault, length);
    }
  }
}
