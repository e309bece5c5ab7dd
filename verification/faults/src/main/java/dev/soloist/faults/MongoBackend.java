package dev.soloist.faults;

import static dev.soloist.faults.Terms.sleep;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import dev.soloist.servers.MongoReplicaSet;
import dev.soloist.servers.MongoServer;
import dev.soloist.servers.Server;
import org.bson.Document;

/** A replica set of three. */
final class MongoBackend extends Backend {
  private final MongoReplicaSet set;
  private final MongoClient probe;

  private MongoBackend(MongoReplicaSet set) {
    super(set.members());
    this.set = set;
    hidePorts(set.host() + ":%d");
    probe = MongoClients.create(set.url() + "&w=majority&timeoutMS=1000&heartbeatFrequencyMS=500");
  }

  static MongoBackend launch() {
    return new MongoBackend(MongoReplicaSet.launch());
  }

  @Override
  Server server() {
    return set;
  }

  @Override
  void probe() {
    probe.getDatabase(MongoServer.DATABASE).getCollection("probe").insertOne(new Document());
  }

  @Override
  void strike(Fault fault, long length) throws InterruptedException {
    if (fault.kind() == FaultKind.RESTART) {
      super.strike(fault, length);
      return;
    }
    Server old = set.primary();
    if (fault.kind() == FaultKind.FAILOVER) {
      old.pause();
    } else {
      old.kill();
    }
    set.primary();
    sleep(length);
    old.resume();
    set.start();
  }

  @Override
  void closeServers() {
    probe.close();
    set.close();
  }
}
