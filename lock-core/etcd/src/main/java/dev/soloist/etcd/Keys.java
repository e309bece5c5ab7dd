package dev.soloist.etcd;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.soloist.LockMode;
import dev.soloist.spi.StoreUrl;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.KeyValue;

/**
 * Where things are kept. All keys of a name lie under {@code /soloist/<namespace>/<name>/}:
 *
 * <ul>
 *   <li>{@code lock}: the exclusive holder
 *   <li>{@code share/<id>}: a reader, or the holder of a permit
 *   <li>{@code wait/<id>}: a place in line
 *   <li>{@code job}: the runs and the pause, and the only key without a lease
 *   <li>{@code delay/<schedule>}: there while a fixed delay has not passed
 * </ul>
 *
 * <p>Records have to lie under the namespace's prefix too, since a user has no rights beyond it.
 * But release 1 lists that whole prefix, and fails on a key that it does not know. So a record has
 * the shape of a delay key, under a name of its own that starts with a control character. Release 1
 * takes that for an unused name, which it does not show and nobody can lock or reset.
 */
final class Keys {
  static final String ROOT = "/soloist/";
  static final String LOCK = "lock";
  static final String SHARE = "share/";
  static final String WAIT = "wait/";
  static final String JOB = "job";
  static final String DELAY = "delay/";

  /** ASCII's record separator, which sorts before every name. */
  private static final String RECORD_MARK = "\036";

  private final String root;

  Keys(String namespace) {
    this.root = ROOT + StoreUrl.checkNamespace(namespace) + "/";
  }

  static ByteSequence bytes(String text) {
    return ByteSequence.from(text, UTF_8);
  }

  ByteSequence root() {
    return bytes(root);
  }

  OfName of(String name) {
    return new OfName(name, root + escape(name) + "/");
  }

  ByteSequence record(String key) {
    return of(RECORD_MARK + key).delay("record");
  }

  /** Returns the prefix of the records whose keys start with the text. */
  ByteSequence records(String prefix) {
    return bytes(root + RECORD_MARK + escape(prefix));
  }

  /** Returns the record key that a key under {@link #records} stands for. */
  String recordKeyOf(KeyValue stored) {
    String key = nameOf(stored).substring(RECORD_MARK.length());
    if (!stored.getKey().equals(record(key))) {
      throw Records.damaged(stored, "Soloist writes no such key");
    }
    return key;
  }

  /** Returns the name that a key of the namespace belongs to. */
  String nameOf(KeyValue stored) {
    String key = stored.getKey().toString(UTF_8);
    String escaped = key.substring(root.length()).split("/", 2)[0];
    String name = escaped.replace("%2F", "/").replace("%25", "%");
    if (!stored.getKey().startsWith(of(name).all())) {
      throw Records.damaged(stored, "Soloist writes no such key");
    }
    return name;
  }

  /** Keeps one name's prefix from covering the keys of another. */
  private static String escape(String name) {
    return name.replace("%", "%25").replace("/", "%2F");
  }

  /** The keys of one name. */
  record OfName(String name, String prefix) {
    ByteSequence all() {
      return bytes(prefix);
    }

    ByteSequence lock() {
      return bytes(prefix + LOCK);
    }

    ByteSequence holder(LockMode mode, String holderId) {
      return mode.kind() == LockMode.Kind.EXCLUSIVE ? lock() : bytes(prefix + SHARE + holderId);
    }

    ByteSequence shares() {
      return bytes(prefix + SHARE);
    }

    ByteSequence waiter(String holderId) {
      return bytes(prefix + WAIT + holderId);
    }

    ByteSequence waiters() {
      return bytes(prefix + WAIT);
    }

    ByteSequence job() {
      return bytes(prefix + JOB);
    }

    ByteSequence delay(String schedule) {
      return bytes(prefix + DELAY + schedule);
    }

    ByteSequence delays() {
      return bytes(prefix + DELAY);
    }
  }
}
