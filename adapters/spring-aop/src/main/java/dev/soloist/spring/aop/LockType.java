package dev.soloist.spring.aop;

/** Who may hold a {@link DistributedLock} together. A thread may re-enter a lock of any type. */
public enum LockType {
  /** One holder. */
  REENTRANT,
  /** Any number of readers, who let a waiting writer go first. A reader cannot become a writer. */
  READ,
  /** One holder, and no readers: the same lock as {@link #REENTRANT}, named for its role. */
  WRITE
}
