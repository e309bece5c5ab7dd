package dev.soloist.redis;

/**
 * The keys of a namespace's records and of their index. All have one hash tag, so that a script can
 * change a record and the index together. None matches the pattern by which locks are listed.
 */
final class RecordKeys {
  private final String recordPrefix;
  private final String directory;

  RecordKeys(String namespace) {
    recordPrefix = "soloist:" + namespace + ":record:{" + namespace + "}:";
    directory = "soloist:" + namespace + ":index:{" + namespace + "}";
  }

  /**
   * Returns what a record is called in Redis. That has no braces, since Redis Enterprise hashes a
   * key's last pair. The name of a prefix is a prefix of the name.
   */
  static String name(String key) {
    return key.replace("%", "%25").replace("{", "%7B").replace("}", "%7D");
  }

  static String keyOf(String name) {
    return name.replace("%7D", "}").replace("%7B", "{").replace("%25", "%");
  }

  /** Returns a record's Redis key, which is also its channel for hints. */
  String record(String name) {
    return recordPrefix + name;
  }

  String directory() {
    return directory;
  }

  String firstPage() {
    return directory + ":";
  }
}
