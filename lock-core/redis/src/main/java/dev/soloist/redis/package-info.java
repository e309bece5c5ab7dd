/** Locks in Redis: standalone, behind Sentinel, or as a Cluster. */
@NullMarked
package dev.soloist.redis;

import org.jspecify.annotations.NullMarked;
