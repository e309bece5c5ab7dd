package dev.soloist.servers;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Three MongoDB members, which elect a new primary about two seconds after losing one. */
public final class MongoReplicaSet extends ServerGroup<MongoServer> {
  private static final String NAME = "soloist";

  private MongoReplicaSet() {}

  /** Starts a replica set and waits until it has a primary and two secondaries. */
  public static MongoReplicaSet launch() {
    return Ports.retryingClashes(() -> launched(new MongoReplicaSet()));
  }

  @Override
  public String url() {
    return "mongodb://" + addresses(members()) + "/" + MongoServer.DATABASE + "?replicaSet=" + NAME;
  }

  /** Returns the primary, waiting for an election if need be. */
  public MongoServer primary() {
    List<MongoServer> primaries = new ArrayList<>();
    Wait.until(
        () -> {
          primaries.clear();
          primaries.addAll(primaries());
          return primaries.size() == 1;
        },
        () -> "the replica set has no primary." + logs());
    return primaries.get(0);
  }

  @Override
  void form() {
    List<Map<String, Object>> hosts = new ArrayList<>();
    for (int id = 0; id < 3; id++) {
      MongoServer member = add(new MongoServer("--replSet=" + NAME, "--oplogSize=64"));
      member.spawn();
      hosts.add(Map.of("_id", id, "host", member.address()));
    }
    members().forEach(MongoServer::awaitReady);
    Map<String, Object> settings =
        Map.of("electionTimeoutMillis", 2000, "heartbeatIntervalMillis", 500);
    MongoWire.run(
        members().get(0),
        "replSetInitiate",
        Map.of("_id", NAME, "members", hosts, "settings", settings));
  }

  @Override
  boolean isReady() {
    return primaries().size() == 1
        && members().stream().filter(member -> member.hello("secondary")).count() == 2;
  }

  private List<MongoServer> primaries() {
    return members().stream().filter(MongoServer::isPrimary).toList();
  }
}
