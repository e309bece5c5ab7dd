/** The benchmarks behind {@code scripts/bench}. */
@NullMarked
package dev.soloist.bench;

import org.jspecify.annotations.NullMarked;
