/** Locks in Kubernetes Lease objects. */
@NullMarked
package dev.soloist.kubernetes;

import org.jspecify.annotations.NullMarked;
