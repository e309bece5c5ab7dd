package dev.soloist.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import redis.clients.jedis.util.JedisClusterCRC16;

/**
 * The keys of a namespace. A name has one key, which is also its channel for hints. Names share a
 * key with the newest token, so that a released name leaves nothing: one in all, or one per slot.
 */
final class Keys {
  static final int SLOTS = 16_384;

  private final String prefix;
  private final String recordPrefix;
  private final String tokenKey;
  private final boolean clustered;

  Keys(String namespace, boolean clustered) {
    this.prefix = "soloist:" + namespace + ":";
    this.recordPrefix = prefix + "lock:";
    this.tokenKey = prefix + "token";
    this.clustered = clustered;
  }

  String record(String name) {
    return recordPrefix + name;
  }

  String nameOf(String recordKey) {
    return recordKey.substring(recordPrefix.length());
  }

  /** Returns the pattern for SCAN. A namespace has no character that is special in one. */
  String everyRecord() {
    return recordPrefix + "*";
  }

  /** Returns a channel on which nothing is sent. */
  String quietChannel() {
    return prefix + "quiet";
  }

  int slot(String key) {
    return clustered ? JedisClusterCRC16.getSlot(key.getBytes(UTF_8)) : 0;
  }

  /** Returns a call on a name's record. */
  Step step(Script script, String name, List<String> arguments) {
    String key = record(name);
    int slot = slot(key);
    List<String> words = new ArrayList<>(arguments.size() + 2);
    words.add(key);
    if (script == Script.ACQUIRE || script == Script.PING) {
      words.add(clustered ? tokenKey + ":" + nameInSlot(slot) : tokenKey);
    }
    int keyCount = words.size();
    words.addAll(arguments);
    return new Step(script, slot, keyCount, words);
  }

  /** Returns a hash tag, such as <code>{42}</code>, that puts a key into the slot. */
  String nameInSlot(int slot) {
    return clustered ? "{" + Tags.BY_SLOT[slot] + "}" : "{0}";
  }

  /** The least number that hashes to each slot; made only for a Cluster. */
  private static final class Tags {
    static final int[] BY_SLOT = new int[SLOTS];

    static {
      for (int tag = 1, found = 0; found < SLOTS; tag++) {
        int slot = JedisClusterCRC16.getSlot(Integer.toString(tag).getBytes(UTF_8));
        if (BY_SLOT[slot] == 0) {
          BY_SLOT[slot] = tag;
          found++;
        }
      }
    }
  }
}
