/** The replicas, their store, the network between them, the workload and the faults. */
@NullMarked
package dev.soloist.simulation.cluster;

import org.jspecify.annotations.NullMarked;
