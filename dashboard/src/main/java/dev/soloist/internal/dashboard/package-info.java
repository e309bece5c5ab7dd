/** The dashboard's pages, whatever server carries them. The templates compile into this package. */
@NullMarked
package dev.soloist.internal.dashboard;

import org.jspecify.annotations.NullMarked;
