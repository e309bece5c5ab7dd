package dev.soloist;

import org.jspecify.annotations.Nullable;

/**
 * The process behind a holder or a run. No part has control characters.
 *
 * @param host the host's name
 * @param pid the process id
 * @param node the {@linkplain LockerBuilder#nodeName node name}, if one was set
 * @param traceId the trace in which the lock was taken, if any
 */
public record Owner(String host, long pid, @Nullable String node, @Nullable String traceId) {
  /** Returns a short form for people, such as {@code web-1 (app-host, pid 4711)}. */
  @Override
  public String toString() {
    return node == null ? host + " (pid " + pid + ")" : node + " (" + host + ", pid " + pid + ")";
  }
}
