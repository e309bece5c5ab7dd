package dev.soloist.internal.record;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.soloist.LockStoreException;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.RecordStore.Write;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class TimeLimitedRecordsTest {
  private static final Write WRITE = new Write("key", "text", null);
  private static final Duration LONG = Duration.ofMinutes(1);

  private static RecordStore over(Duration timeout, Supplier<String> answer) {
    return LockStore.over(new Answering(answer), timeout).records().orElseThrow();
  }

  @Test
  void aCallSeesNeitherTheCallersThreadLocalsNorItsInterrupt() {
    ThreadLocal<String> transaction = new InheritableThreadLocal<>();
    transaction.set("open");
    try (RecordStore records = over(LONG, () -> transaction.get() + " " + Thread.interrupted())) {
      Thread.currentThread().interrupt();
      Optional<String> seen = records.write(WRITE);
      assertThat(Thread.interrupted()).isTrue();
      assertThat(seen).contains("null false");
    }
  }

  @Test
  void aCallThatHangsIsGivenUpAndOnlyAWriteIsThenInDoubt() {
    CompletableFuture<String> answer = new CompletableFuture<>();
    try (RecordStore records = over(Duration.ofMillis(1), answer::join)) {
      assertThat(catchThrowableOfType(LockStoreException.class, () -> records.write(WRITE)))
          .hasMessageContaining("gave no answer within")
          .matches(LockStoreException::isInDoubt);
      assertThat(catchThrowableOfType(LockStoreException.class, () -> records.read("key")))
          .matches(failure -> !failure.isInDoubt());
    } finally {
      answer.complete("late");
    }
  }

  @Test
  void aStoresOwnFailureIsPassedOnAndAnyOtherIsInDoubt() {
    LockStoreException refusal = LockStoreException.refused("no", null);
    try (RecordStore refusing = over(LONG, () -> fail(refusal));
        RecordStore broken = over(LONG, () -> fail(new IllegalStateException("bug")))) {
      assertThatThrownBy(() -> refusing.write(WRITE)).isSameAs(refusal);
      assertThat(catchThrowableOfType(LockStoreException.class, () -> broken.delete("key", "1")))
          .hasRootCauseMessage("bug")
          .matches(LockStoreException::isInDoubt);
    }
  }

  @Test
  void aClosedStoreRefuses() {
    RecordStore records = over(LONG, () -> "1");
    records.close();
    assertThat(catchThrowableOfType(LockStoreException.class, () -> records.write(WRITE)))
        .hasMessageContaining("is closed")
        .matches(failure -> !failure.isInDoubt());
  }

  private static String fail(RuntimeException failure) {
    throw failure;
  }

  private record Answering(Supplier<String> answer) implements RecordStore {
    @Override
    public Read read(String key) {
      return new Read(new Entry(key, "", answer.get()), null);
    }

    @Override
    public Optional<String> write(Write write) {
      return Optional.of(answer.get());
    }

    @Override
    public boolean delete(String key, String version) {
      return answer.get().equals(version);
    }

    @Override
    public Page scan(String prefix, String cursor, int limit) {
      throw new UnsupportedOperationException();
    }
  }
}
