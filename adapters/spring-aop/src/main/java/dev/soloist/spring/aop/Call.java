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

  /** Returns a lease that is held. */
  Lease acquire(String key, boolean reentrant) {
    Lease lease = locker.acquire(key, locked.options().withReentrant(reentrant));
    if (!lease.isHeld()) {
      lease.close();
      throw new LockLostException(key, "its lease ran out before the method could start");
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

  /** Returns whether {@code @Async} has already moved the call to an executor. */
  boolean isAsync() {
    return AdviceChain.of(invocation.getProxy(), locked.method()).isAsync();
  }
}
