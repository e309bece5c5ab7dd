package dev.soloist.file;

import dev.soloist.testkit.RecordStoreContract;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;

class MarkerRecordsContractTest extends RecordStoreContract {
  @TempDir static Path dir;

  @Override
  protected String url() {
    return "marker:" + dir.toUri().getRawPath();
  }
}
