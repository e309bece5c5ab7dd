/** Locks in etcd, through jetcd. Start at {@link dev.soloist.etcd.EtcdLockStore}. */
@NullMarked
package dev.soloist.etcd;

import org.jspecify.annotations.NullMarked;
