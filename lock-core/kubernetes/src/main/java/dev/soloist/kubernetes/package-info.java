/** Locks in Kubernetes Leases. Start at {@link dev.soloist.kubernetes.KubernetesLockStore}. */
@NullMarked
package dev.soloist.kubernetes;

import org.jspecify.annotations.NullMarked;
