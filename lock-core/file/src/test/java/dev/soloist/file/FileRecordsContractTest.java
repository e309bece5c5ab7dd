package dev.soloist.file;

import dev.soloist.testkit.RecordStoreContract;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;

class FileRecordsContractTest extends RecordStoreContract {
  @TempDir static Path dir;

  @Override
  protected String url() {
    return "file:" + dir.toUri().getRawPath();
  }
}
