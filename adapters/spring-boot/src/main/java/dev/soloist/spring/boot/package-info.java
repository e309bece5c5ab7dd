/** Sets up Soloist in a Spring Boot application, from the {@code soloist.*} properties. */
@NullMarked
package dev.soloist.spring.boot;

import org.jspecify.annotations.NullMarked;
