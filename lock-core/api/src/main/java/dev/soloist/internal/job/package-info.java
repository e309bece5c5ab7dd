/** Running a firing once, and recording how it ended. */
@NullMarked
package dev.soloist.internal.job;

import org.jspecify.annotations.NullMarked;
