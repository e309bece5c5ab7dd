package dev.soloist.file;

/** The order in which waiting steps get a mutex. */
enum Priority {
  /** Releases and renewals: a late one keeps a name taken, or costs a holder its lease. */
  HIGH,
  NORMAL
}
