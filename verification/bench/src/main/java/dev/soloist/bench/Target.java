package dev.soloist.bench;

import com.google.gson.JsonParser;
import dev.soloist.servers.EtcdServer;
import dev.soloist.servers.PostgresServer;
import dev.soloist.servers.RedisServer;
import dev.soloist.servers.Server;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A store on a running server.
 *
 * @param writes a number that the server raises on every write
 */
record Target(String name, Server server, String url, LongSupplier writes) {

  static List<Target> all(Resources open) {
    RedisServer redis = open.add(RedisServer.launch());
    PostgresServer postgres = open.add(PostgresServer.builder().fsync(true).launch());
    EtcdServer etcd = open.add(EtcdServer.launch());
    // Any write, and any row lock, gives its transaction an id.
    LongSupplier transactions =
        () ->
            Long.parseLong(postgres.psql("SELECT pg_snapshot_xmax(pg_current_snapshot())").strip());
    return List.of(
        new Target(
            "Redis", redis, redis.url(), () -> redisInfo(redis, "rdb_changes_since_last_save:")),
        new Target("Postgres leases", postgres, postgres.url(), transactions),
        new Target(
            "Postgres advisory",
            postgres,
            postgres.advisoryUrl() + "?namespace=advisory",
            transactions),
        new Target("etcd", etcd, etcd.url(), () -> revision(etcd)));
  }

  /** Returns the number after the label in INFO, or 0 if the label is not there yet. */
  static long redisInfo(RedisServer redis, String label) {
    Matcher value = Pattern.compile("(?m)^" + label + "(\\d+)").matcher(redis.cli("INFO", "all"));
    return value.find() ? Long.parseLong(value.group(1)) : 0;
  }

  private static long revision(EtcdServer etcd) {
    return JsonParser.parseString(etcd.etcdctl("get", "none", "--write-out=json"))
        .getAsJsonObject()
        .getAsJsonObject("header")
        .get("revision")
        .getAsLong();
  }
}
