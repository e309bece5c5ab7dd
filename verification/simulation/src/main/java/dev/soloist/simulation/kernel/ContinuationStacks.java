package dev.soloist.simulation.kernel;

import static java.lang.invoke.MethodType.methodType;
import static java.util.Objects.requireNonNull;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import org.jspecify.annotations.Nullable;

/**
 * Runs all tasks on one real thread, with the continuations behind virtual threads. They need JDK
 * 21 and {@code --add-exports java.base/jdk.internal.vm=ALL-UNNAMED}.
 */
final class ContinuationStacks implements Stacks {
  private record Handles(MethodHandle create, MethodHandle resume, MethodHandle suspend) {}

  private static final @Nullable Handles HANDLES = find();

  private final Scheduler scheduler;

  ContinuationStacks(Scheduler scheduler) {
    this.scheduler = scheduler;
  }

  static boolean areAvailable() {
    return HANDLES != null;
  }

  private static @Nullable Handles find() {
    try {
      Class<?> type = Class.forName("jdk.internal.vm.Continuation");
      Class<?> scopeType = Class.forName("jdk.internal.vm.ContinuationScope");
      Object scope = scopeType.getConstructor(String.class).newInstance("simulation");
      MethodHandles.Lookup lookup = MethodHandles.lookup();
      return new Handles(
          lookup
              .findConstructor(type, methodType(void.class, scopeType, Runnable.class))
              .bindTo(scope)
              .asType(methodType(Object.class, Runnable.class)),
          lookup
              .findVirtual(type, "run", methodType(void.class))
              .asType(methodType(void.class, Object.class)),
          lookup
              .findStatic(type, "yield", methodType(boolean.class, scopeType))
              .bindTo(scope)
              .asType(methodType(void.class)));
    } catch (ReflectiveOperationException e) {
      return null;
    }
  }

  @Override
  public void runAll() {
    try {
      for (Task task = scheduler.next(); task != null; task = scheduler.next()) {
        Object stack = task.stack;
        if (stack == null) {
          Runnable body = task::run;
          stack = (Object) requireNonNull(HANDLES).create().invokeExact(body);
          task.stack = stack;
        }
        requireNonNull(HANDLES).resume().invokeExact(stack);
      }
    } catch (Throwable e) {
      throw new IllegalStateException("A task could not be resumed", e);
    }
  }

  @Override
  public void suspend(Task task) {
    try {
      requireNonNull(HANDLES).suspend().invokeExact();
    } catch (Throwable e) {
      scheduler.fail(e);
    }
  }
}
