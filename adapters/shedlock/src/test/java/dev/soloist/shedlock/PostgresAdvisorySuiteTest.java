package dev.soloist.shedlock;

import dev.soloist.Locker;
import dev.soloist.servers.PostgresServer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

@Tag("every-store")
class PostgresAdvisorySuiteTest extends PublishedSuite {
  @AutoClose static final PostgresServer SERVER = PostgresServer.launch();
  private static Locker locker;

  PostgresAdvisorySuiteTest() {
    super(locker);
  }

  @BeforeAll
  static void connect() {
    locker = open(SERVER.advisoryUrl());
  }

  @AfterAll
  static void disconnect() {
    locker.close();
  }
}
