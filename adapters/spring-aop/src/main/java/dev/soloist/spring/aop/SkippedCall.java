package dev.soloist.spring.aop;

import dev.soloist.LockBusyException;
import java.lang.reflect.Method;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A call that did not run because its lock was busy.
 *
 * @param busy the refusal, which names a holder where the store knows one
 * @param method the method, as the bean's class has it
 * @param arguments the call's arguments
 */
public record SkippedCall(LockBusyException busy, Method method, List<@Nullable Object> arguments) {

  /** Returns the key, with its expressions evaluated. */
  public String key() {
    return busy.name();
  }
}
