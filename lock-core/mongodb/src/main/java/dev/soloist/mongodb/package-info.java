/** Locks in MongoDB. Start at {@link dev.soloist.mongodb.MongoLockStore}. */
@NullMarked
package dev.soloist.mongodb;

import org.jspecify.annotations.NullMarked;
