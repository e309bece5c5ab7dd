/** Puts ShedLock on a Soloist store: see {@link dev.soloist.shedlock.SoloistLockProvider}. */
@NullMarked
package dev.soloist.shedlock;

import org.jspecify.annotations.NullMarked;
