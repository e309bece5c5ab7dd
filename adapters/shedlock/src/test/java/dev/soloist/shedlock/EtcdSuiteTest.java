package dev.soloist.shedlock;

import dev.soloist.Locker;
import dev.soloist.servers.EtcdServer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

@Tag("every-store")
class EtcdSuiteTest extends PublishedSuite {
  @AutoClose static final EtcdServer SERVER = EtcdServer.launch();
  private static Locker locker;

  EtcdSuiteTest() {
    super(locker);
  }

  @BeforeAll
  static void connect() {
    locker = open(SERVER.url());
  }

  @AfterAll
  static void disconnect() {
    locker.close();
  }
}
