package dev.soloist.faults;

import java.util.Locale;

/** The stores that a run can use. */
enum Store {
  REDIS,
  POSTGRES,
  POSTGRES_ADVISORY,
  ETCD,
  MYSQL,
  MARIADB,
  H2,
  MONGODB,
  KUBERNETES,
  FILE,
  MARKER,
  MARKER_TIME_ONLY;

  boolean isFolder() {
    return this == FILE || this == MARKER || this == MARKER_TIME_ONLY;
  }

  boolean suffers(FaultKind kind) {
    return switch (kind) {
      case FAILOVER -> this == REDIS || this == MONGODB;
      case LEADER_LOSS -> this == REDIS || this == ETCD || this == MONGODB;
      default -> kind.scope == FaultKind.Scope.PROCESS || !isFolder();
    };
  }

  /** Returns whether the fault can end a replica's lock before the replica can know. */
  boolean dropsLocks(Fault fault, int replica) {
    boolean server = fault.target() == Fault.SERVER;
    return switch (this) {
      case REDIS -> server;
      case POSTGRES_ADVISORY ->
          server || (fault.target() == replica && fault.kind().resetsConnections());
      default -> false;
    };
  }

  /** Returns whether the fault can make the store forget that a firing was claimed. */
  boolean dropsClaims(Fault fault) {
    return this == REDIS && fault.target() == Fault.SERVER;
  }

  /** Returns how many connections a replica may have open after working on so many names. */
  int mostConnections(int names) {
    if (this == MONGODB) {
      // Each of three members has two connections that monitor it, and one for each call at once:
      // a thread for each name, eight that renew, and those that release and sweep.
      return 3 * (2 + names + 12);
    }
    // A store's default of at most eight, and one for each sentinel.
    return 11;
  }

  /** Returns the name on the command line. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
