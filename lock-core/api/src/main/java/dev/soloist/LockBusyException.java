package dev.soloist;

import dev.soloist.spi.Settings;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Somebody else holds the lock. The store is healthy. */
public final class LockBusyException extends LockException {
  private static final long serialVersionUID = 1L;

  private final String name;
  private final transient @Nullable Holder holder;

  /** Makes one for a name, and one of its holders where that is known. */
  public LockBusyException(String name, @Nullable Holder holder) {
    super("Lock " + Settings.quote(name) + " is " + describe(holder));
    this.name = name;
    this.holder = holder;
  }

  static String describe(@Nullable Holder holder) {
    if (holder == null) {
      return "held or awaited by another";
    }
    return (holder.released() ? "within the minimum hold of " : "held by ")
        + holder.owner()
        + " since "
        + holder.acquiredAt();
  }

  /** Returns the lock's name. */
  public String name() {
    return name;
  }

  /** Returns one of the holders, where the store named one. */
  public Optional<Holder> holder() {
    return Optional.ofNullable(holder);
  }
}
