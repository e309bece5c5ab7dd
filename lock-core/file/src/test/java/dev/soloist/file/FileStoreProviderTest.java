package dev.soloist.file;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Lease;
import dev.soloist.Locker;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FileStoreProviderTest {
  @TempDir Path dir;

  @ParameterizedTest
  @CsvSource({
    "file:, needs a folder",
    "file:~/locks, without ~",
    "file://var/locks, has no host",
    "file:/locks?strategy=time-only, no parameter strategy",
    "file:/locks?flock=maybe, flock must be true or false",
    "marker:/locks?flock=true, no parameter flock",
    "marker:/locks?strategy=fast, one of process-first",
    "marker:/locks?stale-after=30, a duration with a unit",
    "marker:/locks?stale-after=0s, at least 1 ms",
    "marker:/locks?strategy=process-only&stale-after=1m, has no effect",
    "marker:/locks?namespace=../up, namespace must be"
  })
  void badUrlSaysWhatIsWrong(String url, String message) {
    assertThatThrownBy(() -> Locker.open(url))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(message);
  }

  @Test
  void urlsAreReadAsPeopleTypeThem() {
    try (Locker file = Locker.open(" FILE://" + dir + "/my%20locks/ ");
        Locker marker = Locker.open("marker:" + dir + "?Strategy=TIME_ONLY&staleAfter=PT1M");
        Lease first = file.acquire("export");
        Lease second = marker.acquire("export")) {
      assertThat(dir.resolve("my locks/export.lock")).exists();
      assertThat(dir.resolve("my locks/export.record"))
          .content()
          .contains("token=" + first.token());
      assertThat(dir.resolve("export.marker"))
          .content()
          .contains("token=" + second.token(), "expires-at=")
          .doesNotContain("process=");
    }
  }
}
