/** A Spring Boot service with a nightly job and a locked payment endpoint. */
@NullMarked
package dev.soloist.examples.shop;

import org.jspecify.annotations.NullMarked;
