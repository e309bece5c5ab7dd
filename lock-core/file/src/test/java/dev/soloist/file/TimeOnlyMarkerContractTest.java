package dev.soloist.file;

import dev.soloist.testkit.LockStoreContract;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.io.TempDir;

/** Runs the tests of expiry, which the default strategy skips since it sees the holder alive. */
class TimeOnlyMarkerContractTest extends LockStoreContract {
  @TempDir static Path dir;

  @Override
  protected String url() {
    return "marker:" + dir.toUri().getRawPath() + "?strategy=time-only";
  }

  @Override
  protected Set<Trait> traits() {
    return Set.of(Trait.SENDS_HINTS);
  }
}
