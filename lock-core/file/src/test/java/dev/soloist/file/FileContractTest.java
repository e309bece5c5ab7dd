package dev.soloist.file;

import dev.soloist.testkit.LockStoreContract;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.io.TempDir;

class FileContractTest extends LockStoreContract {
  @TempDir static Path dir;

  @Override
  protected String url() {
    return "file:" + dir.toUri().getRawPath();
  }

  @Override
  protected Set<Trait> traits() {
    return Set.of(Trait.SENDS_HINTS, Trait.MAY_REFUSE_EVICTION);
  }
}
