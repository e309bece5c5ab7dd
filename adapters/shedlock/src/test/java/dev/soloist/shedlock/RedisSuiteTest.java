package dev.soloist.shedlock;

import dev.soloist.Locker;
import dev.soloist.servers.RedisServer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

@Tag("every-store")
class RedisSuiteTest extends PublishedSuite {
  @AutoClose static final RedisServer SERVER = RedisServer.launch();
  private static Locker locker;

  RedisSuiteTest() {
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
