package dev.soloist.file;

import dev.soloist.testkit.LockStoreContract;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class FlockContractTest extends LockStoreContract {
  @TempDir static Path dir;

  @Override
  protected String url() {
    return "file:" + dir.toUri().getRawPath() + "?flock=true";
  }

  @Override
  protected Set<Trait> traits() {
    return Set.of(Trait.SENDS_HINTS, Trait.MAY_REFUSE_EVICTION);
  }
}
