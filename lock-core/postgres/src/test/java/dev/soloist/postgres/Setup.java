package dev.soloist.postgres;

/** The ways in which an application gets a store. */
enum Setup {
  LEASES_FROM_URL,
  LEASES_ON_DATA_SOURCE,
  ADVISORY_FROM_URL
}
