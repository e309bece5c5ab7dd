/** The store contract as JUnit tests. A store's author extends {@link LockStoreContract}. */
@NullMarked
package dev.soloist.testkit;

import org.jspecify.annotations.NullMarked;
