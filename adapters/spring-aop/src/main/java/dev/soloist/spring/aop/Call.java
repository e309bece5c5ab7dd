package dev.soloist.spring.aop;

import dev.soloist.Lease;
import dev.soloist.LockBusyException;
import dev.soloist.LockLostException;
import dev.soloist.Locker;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;

/** One intercepted call. */
record Call(Locker locker, LockedMethod locked, ProxyMethodInvocation invocation) {

  String key() {
    return locked.key(invocation.getArguments());
  }

  /** Blocks for a reentrant lease that is held. */
  Lease acquire() {
    return requireHeld(locker.acquire(key(), locked.options().reentrant()));
  }

  static Lease requireHeld(Lease lease) {
    if (!lease.isHeld()) {
      lease.close();
      throw new LockLostException(lease.name(), "its lease ran out before the method could start");
    }
    return lease;
  }

  @Nullable Object skip(LockBusyException busy) throws Exception {
    return locked.skip(busy, invocation.getArguments());
  }

  /**
   * Runs the rest of the chain on another thread than the caller's, any number of times. Aspects
   * further in look for the invocation on their own thread.
   */
  @Nullable Object proceedElsewhere() throws Throwable {
    return ExposeInvocationInterceptor.INSTANCE.invoke(invocation.invocableClone());
  }

  /** Returns a suspend function's last argument, which is the caller's continuation. */
  @Nullable Object continuation() {
    return invocation.getArguments()[invocation.getArguments().length - 1];
  }

  /** As {@link #proceedElsewhere}, for a suspend function, with another continuation. */
  @Nullable Object proceedWith(Object continuation) throws Throwable {
    Object[] arguments = invocation.getArguments().clone();
    arguments[arguments.length - 1] = continuation;
    return ExposeInvocationInterceptor.INSTANCE.invoke(invocation.invocableClone(arguments));
  }

  /** Returns whether {@code @Async} has already moved the call to an executor. */
  boolean isAsync() {
    return AdviceChain.of(invocation.getProxy(), locked.method()).isAsync();
  }
}
