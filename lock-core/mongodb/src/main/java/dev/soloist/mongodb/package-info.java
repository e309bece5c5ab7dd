/** Locks in MongoDB, through the official driver. */
@NullMarked
package dev.soloist.mongodb;

import org.jspecify.annotations.NullMarked;
