package dev.soloist.postgres;

/** The two stores. */
enum Kind {
  LEASES,
  ADVISORY;

  /** Returns this store's form of a {@code postgresql://} URL. */
  String url(String url) {
    return this == LEASES ? url : url.replaceFirst("^postgresql", "postgres-advisory");
  }
}
