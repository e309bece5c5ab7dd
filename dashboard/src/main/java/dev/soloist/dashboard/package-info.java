/** The web dashboard: on a server of its own, or mounted in a Spring Boot application. */
@NullMarked
package dev.soloist.dashboard;

import org.jspecify.annotations.NullMarked;
