package dev.soloist.jobrunr;

import dev.soloist.spi.Settings;
import java.lang.reflect.Method;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobrunr.jobs.JobDetails;
import org.jobrunr.jobs.context.JobContext;
import org.jobrunr.utils.reflection.ReflectionUtils;
import org.jspecify.annotations.Nullable;

/** A mutex name with placeholders for a job's arguments. */
record NameTemplate(String text) {
  private static final Pattern PLACEHOLDER =
      Pattern.compile("%%|%(\\d{1,3})((?:\\.\\p{javaJavaIdentifierStart}[\\p{L}\\p{N}_]*)*)");

  NameTemplate {
    Settings.name("the mutex name", text);
    if (PLACEHOLDER.matcher(text).replaceAll("").contains("%")) {
      throw wrong(text, "has a stray %; write %0 for an argument, or %% for a percent sign");
    }
  }

  /** Checks the placeholders against a job's parameters. */
  void check(Class<?>[] parameters) {
    for (MatchResult placeholder : PLACEHOLDER.matcher(text).results().toList()) {
      if (placeholder.group(1) == null) {
        continue;
      }
      int index = Integer.parseInt(placeholder.group(1));
      if (index >= parameters.length) {
        throw wrong(
            text,
            "uses %" + index + ", but the job has " + parameters.length + " arguments, from %0");
      }
      if (parameters[index] == JobContext.class) {
        throw wrong(text, "uses %" + index + ", which is the JobContext; use another argument");
      }
    }
  }

  /** Returns the name for a job. One pass, so an argument's own text is never a placeholder. */
  String fill(JobDetails job) {
    check(job.getJobParameterTypes());
    Object[] arguments = job.getJobParameterValues();
    String name =
        PLACEHOLDER
            .matcher(text)
            .replaceAll(placeholder -> Matcher.quoteReplacement(valueOf(placeholder, arguments)));
    return Settings.name("the mutex name from " + Settings.quote(text), name);
  }

  private String valueOf(MatchResult placeholder, Object[] arguments) {
    if (placeholder.group(1) == null) {
      return "%";
    }
    Object value = arguments[Integer.parseInt(placeholder.group(1))];
    for (String property : placeholder.group(2).split("\\.", -1)) {
      if (value != null && !property.isEmpty()) {
        value = read(value, property);
      }
    }
    return textOf(value, placeholder.group());
  }

  private @Nullable Object read(Object owner, String property) {
    String capitalized = Character.toUpperCase(property.charAt(0)) + property.substring(1);
    for (String accessor : List.of(property, "get" + capitalized, "is" + capitalized)) {
      Method method = ReflectionUtils.findMethod(owner.getClass(), accessor).orElse(null);
      if (method != null && method.getReturnType() != void.class) {
        return ReflectionUtils.getValueFromGetMethod(method, owner);
      }
    }
    return ReflectionUtils.getValueFromField(
        ReflectionUtils.findField(owner.getClass(), property)
            .orElseThrow(
                () ->
                    wrong(
                        text,
                        "reads "
                            + property
                            + ", but "
                            + owner.getClass().getName()
                            + " has no such accessor or field")),
        owner);
  }

  /** Equal arguments must give equal text on every server, or the mutex excludes nothing. */
  @SuppressWarnings("JavaUtilDate") // A Date prints in the JVM's zone.
  private String textOf(@Nullable Object value, String placeholder) {
    if (value instanceof Enum<?> constant) {
      return constant.name();
    }
    if (value instanceof Date date) {
      return Instant.ofEpochMilli(date.getTime()).toString();
    }
    if (value != null && printsItsIdentity(value.getClass())) {
      throw wrong(
          text,
          "uses "
              + placeholder
              + ", but "
              + value.getClass().getTypeName()
              + " has no toString of its own; name a property, as in "
              + placeholder
              + ".id");
    }
    return String.valueOf(value);
  }

  private static boolean printsItsIdentity(Class<?> type) {
    try {
      return type.getMethod("toString").getDeclaringClass() == Object.class;
    } catch (NoSuchMethodException e) {
      throw new LinkageError(type + " has no toString", e);
    }
  }

  private static IllegalArgumentException wrong(String text, String problem) {
    return new IllegalArgumentException("The mutex name " + Settings.quote(text) + " " + problem);
  }
}
