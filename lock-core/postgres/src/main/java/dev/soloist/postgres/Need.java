package dev.soloist.postgres;

/** What a step needs of a connection, which decides its place among the steps that wait. */
enum Need {
  /** Any connection, ahead of all other steps. */
  RENEWAL(0),
  /** Any connection, ahead of all but renewals. */
  RELEASE(1),
  ANY(2),
  /** The connection that the store keeps. */
  RESERVE(2);

  private final int rank;

  Need(int rank) {
    this.rank = rank;
  }

  int rank() {
    return rank;
  }
}
