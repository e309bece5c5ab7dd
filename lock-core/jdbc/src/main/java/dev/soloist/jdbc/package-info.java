/** Locks in MySQL, MariaDB or H2, or any database with a dialect. */
@NullMarked
package dev.soloist.jdbc;

import org.jspecify.annotations.NullMarked;
