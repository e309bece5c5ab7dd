package dev.soloist.spring.scheduling;

import dev.soloist.JobOptions;
import java.time.Duration;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A task to guard, and its terms.
 *
 * @param task what was submitted, with Spring's wrappers
 * @param scheduleId turns the description of a schedule into its id, or null for the default one
 * @param onceWithin null where a one-shot's start time is its firing
 * @param reactive set for a method whose work outlives its call
 */
record Job(
    String name,
    JobOptions options,
    Runnable task,
    Function<String, @Nullable String> scheduleId,
    @Nullable Duration onceWithin,
    @Nullable ReactiveMethod reactive) {}
