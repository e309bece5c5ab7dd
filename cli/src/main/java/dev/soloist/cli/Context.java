package dev.soloist.cli;

import dev.soloist.LockAdmin;
import dev.soloist.Locker;
import dev.soloist.LockerBuilder;
import dev.soloist.spi.StoreUrl;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What every subcommand works with: the chosen store, and the terminal. */
record Context(Supplier<@Nullable String> url, Terminal terminal) {

  LockerBuilder locker() {
    String text = url.get();
    if (text == null || text.isBlank()) {
      throw new IllegalArgumentException("No store is set. Give --store URL, or set SOLOIST_URL.");
    }
    StoreChecks.requireUsable(StoreUrl.parse(text));
    return Locker.builder(text);
  }

  /** Does one piece of work on a store that is then closed. */
  <T> T withAdmin(Function<LockAdmin, T> work) {
    try (Locker locker = locker().checkOnStart(false).build()) {
      return work.apply(locker.admin());
    }
  }
}
