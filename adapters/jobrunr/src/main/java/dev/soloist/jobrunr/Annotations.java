package dev.soloist.jobrunr;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jobrunr.jobs.lambdas.JobRequest;
import org.jobrunr.jobs.lambdas.JobRequestHandler;
import org.jspecify.annotations.Nullable;

/** Reads and checks the {@link JobMutex} annotations of a class hierarchy. */
final class Annotations {
  private Annotations() {}

  /** Returns the nearest annotation on the method or one that it overrides, or else on a type. */
  static @Nullable JobMutex find(JobTarget target) {
    List<Class<?>> types = hierarchy(target.type());
    List<Method> namesakes =
        types.stream()
            .flatMap(type -> Arrays.stream(type.getDeclaredMethods()))
            .filter(method -> method.getName().equals(target.method().getName()))
            .toList();
    // A generic supertype declares the method with the signature of one of its bridges.
    List<List<Class<?>>> signatures =
        Stream.concat(
                Stream.of(target.method()),
                namesakes.stream().filter(method -> bridges(method, target.method())))
            .map(method -> List.of(method.getParameterTypes()))
            .toList();
    return Stream.concat(
            namesakes.stream()
                .filter(method -> signatures.contains(List.of(method.getParameterTypes()))),
            types.stream())
        .map(element -> element.getDeclaredAnnotation(JobMutex.class))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  /** A bridge has a copy of its method's annotation, which tells it from an overload's bridge. */
  private static boolean bridges(Method bridge, Method method) {
    Class<?>[] wide = bridge.getParameterTypes();
    Class<?>[] narrow = method.getParameterTypes();
    return bridge.isBridge()
        && wide.length == narrow.length
        && IntStream.range(0, wide.length).allMatch(i -> wide[i].isAssignableFrom(narrow[i]))
        && Objects.equals(
            bridge.getDeclaredAnnotation(JobMutex.class),
            method.getDeclaredAnnotation(JobMutex.class));
  }

  static void validate(Class<?> start) {
    refuseOnRequest(start);
    for (Class<?> type : hierarchy(start)) {
      check(type.getDeclaredAnnotation(JobMutex.class), type.getName(), null);
      for (Method method : type.getDeclaredMethods()) {
        check(
            method.getDeclaredAnnotation(JobMutex.class),
            type.getName() + "." + method.getName(),
            method);
      }
    }
  }

  private static void check(@Nullable JobMutex annotation, String place, @Nullable Method method) {
    if (annotation == null) {
      return;
    }
    if (method != null && !Modifier.isPublic(method.getModifiers())) {
      throw noEffect(place, "JobRunr only calls public methods; move it to the job's method");
    }
    try {
      NameTemplate name = Mutex.of(annotation).name();
      if (method != null) {
        name.check(method.getParameterTypes());
      }
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException("@JobMutex on " + place + ": " + e.getMessage(), e);
    }
  }

  static void refuseOnRequest(Class<?> type) {
    if (JobRequest.class.isAssignableFrom(type)
        && !JobRequestHandler.class.isAssignableFrom(type)
        && hierarchy(type).stream().anyMatch(each -> each.isAnnotationPresent(JobMutex.class))) {
      throw noEffect(type.getName(), "it is a request; move it to the request's handler");
    }
  }

  private static IllegalArgumentException noEffect(String place, String reason) {
    return new IllegalArgumentException("@JobMutex on " + place + " has no effect: " + reason);
  }

  /** The class and its superclasses, then their interfaces, nearest first. */
  private static List<Class<?>> hierarchy(Class<?> start) {
    List<Class<?>> types = new ArrayList<>();
    for (Class<?> type = start; type != null; type = type.getSuperclass()) {
      types.add(type);
    }
    for (int i = 0; i < types.size(); i++) {
      Arrays.stream(types.get(i).getInterfaces())
          .filter(type -> !types.contains(type))
          .forEach(types::add);
    }
    return types;
  }
}
