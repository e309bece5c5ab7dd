package dev.soloist.faults;

import static dev.soloist.faults.Terms.LEASE;
import static dev.soloist.faults.Terms.MILLI;
import static dev.soloist.faults.Terms.REPLICAS;
import static dev.soloist.faults.Terms.TIMEOUT;
import static dev.soloist.faults.Terms.sleep;
import static java.util.Objects.requireNonNull;

import dev.soloist.servers.EtcdCluster;
import dev.soloist.servers.H2Server;
import dev.soloist.servers.KubernetesServer;
import dev.soloist.servers.MongoReplicaSet;
import dev.soloist.servers.MySqlServer;
import dev.soloist.servers.PostgresServer;
import dev.soloist.servers.RedisSentinel;
import dev.soloist.servers.RedisServer;
import dev.soloist.servers.Server;
import dev.soloist.servers.ServerGroup;
import dev.soloist.servers.TcpProxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A store's real servers, and each replica's own proxies in front of them. */
final class Backend implements AutoCloseable {
  private static final String TIME_LIMIT = "timeout=" + TIMEOUT / MILLI + "ms";

  private final Store store;
  private final Path locks;
  private final @Nullable Server server;
  private final List<List<TcpProxy>> links = new ArrayList<>();

  Backend(Store store, Path folder) {
    this.store = store;
    this.locks = folder.resolve("locks");
    this.server =
        switch (store) {
          case REDIS -> RedisSentinel.launch();
          case POSTGRES, POSTGRES_ADVISORY -> PostgresServer.launch();
          case ETCD -> EtcdCluster.launch();
          case MYSQL -> MySqlServer.launchMySql();
          case MARIADB -> MySqlServer.launchMariaDb();
          case H2 -> H2Server.launch();
          case MONGODB -> MongoReplicaSet.launch();
          case KUBERNETES -> KubernetesServer.launch();
          case FILE, MARKER, MARKER_TIME_ONLY -> null;
        };
    for (int replica = 0; replica < REPLICAS; replica++) {
      List<TcpProxy> proxies = members().stream().map(TcpProxy::to).toList();
      if (server instanceof RedisSentinel group) {
        nameProxiesForDataNodes(group, proxies);
      } else if (server instanceof MongoReplicaSet set) {
        nameProxiesForMembers(set, proxies);
      }
      links.add(proxies);
    }
  }

  /** Otherwise a replica would learn the primary's own port, and get round its link's faults. */
  private void nameProxiesForDataNodes(RedisSentinel group, List<TcpProxy> proxies) {
    List<RedisServer> members = group.members();
    for (RedisServer sentinel : group.sentinels()) {
      for (int i = 0; i < members.size(); i++) {
        proxies
            .get(members.indexOf(sentinel))
            .replaceInReplies(bulk(members.get(i).port()), bulk(proxies.get(i).port()));
      }
    }
  }

  /** Likewise, since the driver uses the members that the set names. All ports have five digits. */
  private static void nameProxiesForMembers(MongoReplicaSet set, List<TcpProxy> proxies) {
    for (int i = 0; i < proxies.size(); i++) {
      String address = set.members().get(i).address();
      for (TcpProxy proxy : proxies) {
        proxy.replaceInReplies(address, proxies.get(i).reroute(address));
      }
    }
  }

  private static String bulk(int port) {
    return "$" + Integer.toString(port).length() + "\r\n" + port + "\r\n";
  }

  private List<? extends Server> members() {
    if (server instanceof KubernetesServer cluster) {
      return List.of(cluster.apiServer());
    }
    if (server instanceof ServerGroup<?> group) {
      return group.members();
    }
    return server == null ? List.of() : List.of(server);
  }

  /** Returns a URL that leads through no proxy. */
  String url() {
    String base =
        switch (store) {
          case FILE -> "file:" + locks.toUri().getRawPath() + "?";
          case MARKER -> "marker:" + locks.toUri().getRawPath() + "?";
          case MARKER_TIME_ONLY -> "marker:" + locks.toUri().getRawPath() + "?strategy=time-only&";
          case POSTGRES_ADVISORY ->
              ((PostgresServer) requireNonNull(server)).advisoryUrl()
                  + "?sessionTimeout=%dms&".formatted(LEASE / MILLI);
          case REDIS, POSTGRES, ETCD, H2 -> requireNonNull(server).url() + "?";
          case MYSQL, MARIADB, MONGODB, KUBERNETES -> requireNonNull(server).url() + "&";
        };
    return base + TIME_LIMIT;
  }

  String url(int replica) {
    if (server instanceof KubernetesServer cluster) {
      return cluster.url(links(replica).get(0).port()) + "&" + TIME_LIMIT;
    }
    String url = url();
    for (int i = 0; i < members().size(); i++) {
      if (url.contains(members().get(i).address())) {
        url = links.get(replica).get(i).reroute(url);
      }
    }
    return url;
  }

  /** Returns a direct URL for each server that a replica's call may go to. */
  List<String> memberUrls() {
    return store == Store.ETCD ? members().stream().map(Server::url).toList() : List.of(url());
  }

  List<TcpProxy> links(int replica) {
    return links.get(replica);
  }

  /** Counts a replica's connections, or its open files in a folder of locks. */
  long connections(int replica, long pid) throws IOException {
    if (server != null) {
      return links(replica).stream().mapToInt(TcpProxy::openConnections).sum();
    }
    Path folder = locks.toRealPath();
    try (Stream<Path> descriptors = Files.list(Path.of("/proc/" + pid + "/fd"))) {
      return descriptors.filter(descriptor -> leadsInto(descriptor, folder)).count();
    }
  }

  private static boolean leadsInto(Path descriptor, Path folder) {
    try {
      return Files.readSymbolicLink(descriptor).startsWith(folder);
    } catch (IOException closedMeanwhile) {
      return false;
    }
  }

  /** Injects a fault of the servers, and returns when they serve again. */
  void strike(FaultKind kind, long downtime) throws InterruptedException {
    if (server instanceof RedisSentinel group) {
      strikeRedis(group, kind, downtime);
      return;
    }
    if (server instanceof MongoReplicaSet set && kind != FaultKind.RESTART) {
      replacePrimary(set, kind, downtime);
      return;
    }
    Server whole = requireNonNull(server);
    if (kind == FaultKind.LEADER_LOSS) {
      ((EtcdCluster) whole).leader().kill();
      ((EtcdCluster) whole).leader();
    } else {
      whole.kill();
    }
    sleep(downtime);
    whole.start();
  }

  private static void replacePrimary(MongoReplicaSet set, FaultKind kind, long downtime)
      throws InterruptedException {
    Server old = set.primary();
    if (kind == FaultKind.FAILOVER) {
      old.pause();
    } else {
      old.kill();
    }
    set.primary();
    sleep(downtime);
    old.resume();
    set.start();
  }

  private static void strikeRedis(RedisSentinel group, FaultKind kind, long downtime)
      throws InterruptedException {
    RedisServer old = group.primary();
    switch (kind) {
      case FAILOVER -> group.failover();
      case LEADER_LOSS -> {
        RedisServer next = group.crashPrimary();
        old.start();
        // The sentinels would take another ten seconds to do this.
        old.cli("REPLICAOF", next.host(), Integer.toString(next.port()));
      }
      default -> {
        old.kill();
        sleep(downtime);
        old.start();
      }
    }
  }

  @Override
  public void close() {
    links.forEach(proxies -> proxies.forEach(TcpProxy::close));
    if (server != null) {
      server.close();
    }
  }
}
