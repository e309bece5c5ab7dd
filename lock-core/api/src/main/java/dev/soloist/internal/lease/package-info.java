/** A grant from the store's answer to its release: renewal, loss and scopes. */
@NullMarked
package dev.soloist.internal.lease;

import org.jspecify.annotations.NullMarked;
