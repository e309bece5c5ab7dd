/** Leader election: candidates, and their terms. */
@NullMarked
package dev.soloist.internal.leader;

import org.jspecify.annotations.NullMarked;
