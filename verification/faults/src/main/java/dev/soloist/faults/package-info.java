/**
 * Fault runs. {@link dev.soloist.faults.Conductor} starts replicas and injects faults; {@link
 * dev.soloist.faults.Checker} judges the run from its files alone.
 */
@NullMarked
package dev.soloist.faults;

import org.jspecify.annotations.NullMarked;
