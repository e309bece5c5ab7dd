/**
 * Stores that need only a folder: {@link dev.soloist.file.FileLockStore} on the kernel's file
 * locks, and {@link dev.soloist.file.MarkerLockStore} on marker files.
 */
@NullMarked
package dev.soloist.file;

import org.jspecify.annotations.NullMarked;
