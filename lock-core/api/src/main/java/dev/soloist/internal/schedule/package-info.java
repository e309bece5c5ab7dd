/**
 * Accounting for each firing of a registered job: deferring, catching up, retrying or missing it.
 */
@NullMarked
package dev.soloist.internal.schedule;

import org.jspecify.annotations.NullMarked;
