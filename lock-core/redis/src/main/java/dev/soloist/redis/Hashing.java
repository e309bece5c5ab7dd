package dev.soloist.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import redis.clients.jedis.util.JedisClusterCRC16;

/** How a server divides keys into slots, in the order in which the store tries them. */
enum Hashing {
  /** A script may use any keys. */
  NONE,

  /** Redis Cluster hashes what stands in a key's first pair of braces, unless that is empty. */
  CLUSTER,

  /**
   * The standard policy of Redis Enterprise hashes what stands between the last closing brace and
   * the opening one before it, even if that is empty.
   */
  ENTERPRISE;

  int slot(String key) {
    return switch (this) {
      case NONE -> 0;
      case CLUSTER -> JedisClusterCRC16.getSlot(key.getBytes(UTF_8));
      case ENTERPRISE -> {
        int close = key.lastIndexOf('}');
        int open = key.lastIndexOf('{', close);
        String hashed = open < 0 ? key : key.substring(open + 1, close);
        yield JedisClusterCRC16.getCRC16(hashed.getBytes(UTF_8)) % Keys.SLOTS;
      }
    };
  }
}
