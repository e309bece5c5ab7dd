package dev.soloist.faults;

import java.util.Locale;

/** What can go wrong. */
enum FaultKind {
  /** SIGKILL, and a new process a little later. */
  KILL(Scope.PROCESS),
  /** The replica closes its locker and exits, as in a deploy, and a new process follows. */
  STOP(Scope.PROCESS),
  /** SIGSTOP for longer than a lease. */
  FREEZE(Scope.PROCESS),
  /** The replica is restarted with a wrong wall clock, and later with the right one. */
  SKEW(Scope.PROCESS),
  /** Connections are reset and refused. */
  CUT(Scope.LINK),
  /** Nothing passes, and everything arrives when the link heals. */
  SILENT(Scope.LINK),
  /** Everything is delayed. */
  SLOW(Scope.LINK),
  /** Requests arrive, and no reply does. */
  MUTE(Scope.LINK),
  /** Now and then a request arrives, and its connection is reset in place of the reply. */
  FLAKY(Scope.LINK),
  /** The server crashes and starts again: Redis without its data, a cluster as a whole. */
  RESTART(Scope.SERVER),
  /** A primary is replaced without knowing: Redis's still serves, and MongoDB's is frozen. */
  FAILOVER(Scope.SERVER),
  /** The primary or the leader is killed, and comes back as a follower. */
  LEADER_LOSS(Scope.SERVER),
  /** Replication to a synchronous standby stalls, the primary dies, and the standby takes over. */
  SYNC_FAILOVER(Scope.SERVER),
  /** The same with an asynchronous standby, which lacks what was written during the stall. */
  ASYNC_FAILOVER(Scope.SERVER),
  /** A snapshot is taken, work goes on, and the cluster is restored from the snapshot. */
  RESTORE(Scope.SERVER),
  /** The server's clock steps ahead or back, and later steps to the true time again. */
  CLOCK_STEP(Scope.SERVER);

  /** What a fault strikes. */
  enum Scope {
    PROCESS,
    LINK,
    SERVER
  }

  final Scope scope;

  FaultKind(Scope scope) {
    this.scope = scope;
  }

  /** A mute link does so when it heals, since TCP delivers no stream with a hole in it. */
  boolean resetsConnections() {
    return this == CUT || this == MUTE || this == FLAKY;
  }

  String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
