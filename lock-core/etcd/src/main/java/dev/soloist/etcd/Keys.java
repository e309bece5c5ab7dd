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
 */
final class Keys {
  static final String ROOT = "/soloist/";
  static final String LOCK = "lock";
  static final String SHARE = "share/";
  static final String WAIT = "wait/";
  static final String JOB = "job";
  static final String DELAY = "delay/";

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
    // Escaped, so that no name's prefix covers the keys of another.
    return new OfName(name, root + name.replace("%", "%25").replace("/", "%2F") + "/");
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
