/** Spring's and Quartz's jobs in real JVMs, through outages, crashes and wrong clocks. */
@NullMarked
package dev.soloist.faults.schedules;

import org.jspecify.annotations.NullMarked;
