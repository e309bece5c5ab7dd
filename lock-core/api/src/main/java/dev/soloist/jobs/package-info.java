/** Jobs whose schedule Soloist knows, so that every firing is accounted for, and their records. */
@NullMarked
package dev.soloist.jobs;

import org.jspecify.annotations.NullMarked;
