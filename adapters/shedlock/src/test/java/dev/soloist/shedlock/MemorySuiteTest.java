package dev.soloist.shedlock;

import dev.soloist.Locker;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

class MemorySuiteTest extends PublishedSuite {

  private static Locker locker;

  MemorySuiteTest() {
    super(locker);
  }

  @BeforeAll
  static void connect() {
    locker = open("memory:");
  }

  @AfterAll
  static void disconnect() {
    locker.close();
  }
}
