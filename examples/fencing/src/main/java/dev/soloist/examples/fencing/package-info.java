/** A frozen holder wakes up and has its write refused. */
@NullMarked
package dev.soloist.examples.fencing;

import org.jspecify.annotations.NullMarked;
