package dev.soloist.cli;

import dev.soloist.Locker;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** The command and a locker of the test's own, on one marker folder. */
abstract class CliFixture {
  @TempDir Path folder;
  Cli cli;
  Locker locker;

  @BeforeEach
  final void open() {
    String url = "marker:" + folder.resolve("locks");
    cli = new Cli(folder, url);
    locker = Locker.open(url);
  }

  @AfterEach
  final void close() {
    cli.close();
    locker.close();
  }
}
