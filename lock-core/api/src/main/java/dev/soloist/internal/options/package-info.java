/** The values behind the public option types. */
@NullMarked
package dev.soloist.internal.options;

import org.jspecify.annotations.NullMarked;
