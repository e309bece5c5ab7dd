/** Real servers on loopback, and faults in front of them, for tests and benchmarks. */
@NullMarked
package dev.soloist.servers;

import org.jspecify.annotations.NullMarked;
