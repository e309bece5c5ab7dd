package dev.soloist.shedlock;

import dev.soloist.Locker;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

@Tag("every-store")
class KernelFileSuiteTest extends PublishedSuite {

  private static Locker locker;

  KernelFileSuiteTest() {
    super(locker);
  }

  @BeforeAll
  static void connect(@TempDir Path folder) {
    locker = open("file:" + folder.toUri().getRawPath());
  }

  @AfterAll
  static void disconnect() {
    locker.close();
  }
}
