package dev.soloist.spring.aop;

import dev.soloist.spi.CoroutineBridge;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodParameter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** What a method returns, which decides when its work is over. */
enum Returns {
  VALUE,
  STAGE,
  /** A plain future, whose end only a thread that may block can see. */
  FUTURE,
  MONO,
  FLUX,
  /** A Kotlin suspend function, which advice sees as a {@code Mono}. */
  SUSPEND;

  static final String FUTURE_NEEDS_ASYNC =
      "the end of a plain Future cannot be seen without @Async. Return a CompletableFuture";

  private static final String REACTOR_FLUX = "reactor.core.publisher.Flux";
  private static final String COROUTINES_REACTOR = "kotlinx.coroutines.reactor.MonoKt";
  private static final Set<String> RUN_LATER =
      Set.of(
          "java.util.concurrent.Callable",
          "org.reactivestreams.Publisher",
          "org.springframework.web.context.request.async.DeferredResult",
          "org.springframework.web.context.request.async.WebAsyncTask",
          "org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter",
          "org.springframework.web.servlet.mvc.method.annotation.SseEmitter",
          "org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody");

  /** Compares names, since Reactor may be absent. */
  static Returns of(Method method) {
    if (KotlinDetector.isSuspendingFunction(method)) {
      return suspending(method);
    }
    Class<?> type = method.getReturnType();
    if (type == CompletionStage.class || type == CompletableFuture.class) {
      return STAGE;
    }
    if (type == Future.class) {
      return FUTURE;
    }
    if (type.getName().equals("reactor.core.publisher.Mono")) {
      return MONO;
    }
    if (type.getName().equals(REACTOR_FLUX)
        || (type.getName().equals("org.reactivestreams.Publisher")
            && ClassUtils.isPresent(REACTOR_FLUX, Returns.class.getClassLoader()))) {
      return FLUX;
    }
    if (isDeferred(type)) {
      throw new IllegalArgumentException(
          "its work goes on after it returns, and the end of that cannot be seen. Return a"
              + " CompletableFuture, CompletionStage, Mono or Flux, or lock the method that does"
              + " the work");
    }
    return VALUE;
  }

  private static Returns suspending(Method method) {
    if (!KotlinDetector.isKotlinReflectPresent()
        || !ClassUtils.isPresent(COROUTINES_REACTOR, Returns.class.getClassLoader())
        || CoroutineBridge.find().isEmpty()) {
      throw new IllegalArgumentException(
          "a suspend function needs the dependencies dev.soloist:soloist-kotlin,"
              + " kotlinx-coroutines-reactor and kotlin-reflect. Add them");
    }
    if (isDeferred(valueType(method))) {
      throw new IllegalArgumentException(
          "the work of the value that it returns would not be locked. Await or collect that value"
              + " in the function");
    }
    return SUSPEND;
  }

  /** Returns whether a value of the type stands for work that may be still to come. */
  static boolean isDeferred(Class<?> type) {
    return Future.class.isAssignableFrom(type)
        || CompletionStage.class.isAssignableFrom(type)
        || Flow.Publisher.class.isAssignableFrom(type)
        || RUN_LATER.contains(type.getName())
        || ReactiveAdapterRegistry.getSharedInstance().getAdapter(type) != null;
  }

  /** Returns the method's return type, or the type that a future or suspend function yields. */
  static Class<?> valueType(Method method) {
    if (KotlinDetector.isSuspendingFunction(method)) {
      // Kotlin boxes the result, and its caller unboxes one that cannot be null.
      MethodParameter result = new MethodParameter(method, -1);
      Class<?> boxed = result.getParameterType();
      return result.isOptional() ? boxed : MethodType.methodType(boxed).unwrap().returnType();
    }
    Class<?> type = method.getReturnType();
    return Future.class.isAssignableFrom(type) || type == CompletionStage.class
        ? ResolvableType.forMethodReturnType(method).getGeneric().toClass()
        : type;
  }
}
