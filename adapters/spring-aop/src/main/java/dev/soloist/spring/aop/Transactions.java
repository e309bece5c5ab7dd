package dev.soloist.spring.aop;

import dev.soloist.Lease;
import dev.soloist.LockLostException;
import org.springframework.aop.Advisor;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/** All that touches spring-tx, which may be absent. */
final class Transactions {
  private static final boolean PRESENT =
      ClassUtils.isPresent(
          "org.springframework.transaction.interceptor.TransactionInterceptor",
          Transactions.class.getClassLoader());

  private Transactions() {}

  static boolean isAdvisor(Advisor advisor) {
    return PRESENT && advisor.getAdvice() instanceof TransactionInterceptor;
  }

  /**
   * Leaves the release to the caller's transaction, if there is one: what the method wrote in it is
   * not visible to the next holder before it commits.
   */
  static boolean adopt(Lease lease, boolean vetoCommitOnLoss) {
    return PRESENT && new Release(lease, vetoCommitOnLoss).register();
  }

  private record Release(Lease lease, boolean vetoCommitOnLoss)
      implements TransactionSynchronization {

    boolean register() {
      boolean inside =
          TransactionSynchronizationManager.isActualTransactionActive()
              && TransactionSynchronizationManager.isSynchronizationActive();
      if (inside) {
        TransactionSynchronizationManager.registerSynchronization(this);
      }
      return inside;
    }

    @Override
    public void beforeCommit(boolean readOnly) {
      if (vetoCommitOnLoss && lease.isLost()) {
        throw new LockLostException(lease.name(), "it was lost before the transaction's commit");
      }
    }

    @Override
    public void afterCompletion(int status) {
      lease.close();
    }
  }
}
