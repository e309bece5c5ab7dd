/** Puts the engine's layers together behind the public interfaces. */
@NullMarked
package dev.soloist.internal.locker;

import org.jspecify.annotations.NullMarked;
