package dev.soloist.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.LockStore;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Older drivers leave such a connection open: run with {@code -Dpgjdbc.version=42.7.11} too. */
class BrokenReadTest extends StoreTestBase {
  @ParameterizedTest
  @EnumSource
  void aGrantThatWasLeftUnreadIsNotTakenForTheNextAnswer(Kind kind) {
    String one = kind == Kind.ADVISORY ? "sessions=1" : "maxConnections=1";
    LockStore store = store(kind, one, "socketFactory=" + CountingSockets.class.getName());
    store(kind).acquire(request("taken", "other", false));
    store.acquire(request("taken", "a", false));

    assertThatThrownBy(() -> store.acquire(request(CountingSockets.OVERFLOW, "b", false)))
        .isInstanceOf(StackOverflowError.class);

    assertThat(store.acquire(request("taken", "c", false))).isInstanceOf(AcquireResult.Busy.class);
  }
}
