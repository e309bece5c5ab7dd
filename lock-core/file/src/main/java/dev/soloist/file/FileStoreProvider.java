package dev.soloist.file;

import dev.soloist.spi.LockStore;
import dev.soloist.spi.LockStoreProvider;
import dev.soloist.spi.Settings;
import dev.soloist.spi.StoreUrl;
import java.io.File;
import java.nio.file.Path;
import java.util.Set;

/** Opens {@code file:} and {@code marker:} URLs. Public only for the service loader. */
public final class FileStoreProvider implements LockStoreProvider {

  /** For the service loader. */
  public FileStoreProvider() {}

  @Override
  public Set<String> schemes() {
    return Set.of("file", "marker");
  }

  @Override
  public LockStore open(StoreUrl url) {
    Path folder = folderOf(url);
    if (url.scheme().equals("file")) {
      url.allowOnly("flock");
      return FileLockStore.builder(folder)
          .flock(Settings.bool("flock", url.parameter("flock").orElse("false")))
          .namespace(url.namespace())
          .timeout(url.timeout())
          .build();
    }
    url.allowOnly("strategy", "stale-after");
    MarkerLockStore.Builder builder =
        MarkerLockStore.builder(folder).namespace(url.namespace()).timeout(url.timeout());
    url.parameter("strategy")
        .ifPresent(
            text ->
                builder.strategy(
                    Settings.choice("strategy", text, MarkerLockStore.Strategy.class)));
    url.parameter("stale-after")
        .ifPresent(text -> builder.staleAfter(Settings.duration("stale-after", text)));
    return builder.build();
  }

  private static Path folderOf(StoreUrl url) {
    String example = ", as in " + url.scheme() + ":/var/lib/myapp/locks";
    if (url.hasEndpoints()) {
      throw new IllegalArgumentException(
          "A " + url.scheme() + " URL has no host: write one slash before the folder" + example);
    }
    if (url.path().isBlank() || url.path().startsWith("~")) {
      throw new IllegalArgumentException(
          "A " + url.scheme() + " URL needs a folder, without ~" + example);
    }
    // Unlike Path.of, File accepts the slash that a URL puts before a Windows drive.
    return new File(url.path()).toPath();
  }
}
