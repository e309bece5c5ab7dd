/** The {@code soloist} command. Its options and output are the interface; its classes are not. */
@NullMarked
package dev.soloist.cli;

import org.jspecify.annotations.NullMarked;
