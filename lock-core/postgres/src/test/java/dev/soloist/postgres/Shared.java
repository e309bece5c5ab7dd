package dev.soloist.postgres;

import dev.soloist.servers.PostgresServer;

/** The server of all tests that do not stop it. It ends with the JVM. */
final class Shared {
  static final PostgresServer SERVER =
      PostgresServer.builder().setting("max_connections", "300").launch();

  private Shared() {}
}
