/** Three replica JVMs with skewed clocks run one scheduled job, without and with Soloist. */
@NullMarked
package dev.soloist.demo;

import org.jspecify.annotations.NullMarked;
