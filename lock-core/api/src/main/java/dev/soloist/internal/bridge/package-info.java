/** What the engine may do with API types, and users may not. */
@NullMarked
package dev.soloist.internal.bridge;

import org.jspecify.annotations.NullMarked;
