package dev.soloist.simulation.loader;

import dev.soloist.simulation.jdk.Environment;
import dev.soloist.simulation.jdk.Futures;
import dev.soloist.simulation.jdk.Hashing;
import dev.soloist.simulation.jdk.Parsing;
import dev.soloist.simulation.jdk.Replaces;
import dev.soloist.simulation.jdk.SimLatch;
import dev.soloist.simulation.jdk.SimLock;
import dev.soloist.simulation.jdk.SimMap;
import dev.soloist.simulation.jdk.SimPool;
import dev.soloist.simulation.jdk.SimSemaphore;
import dev.soloist.simulation.jdk.SimThread;
import dev.soloist.simulation.jdk.SimThreadLocal;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.locks.ReentrantLock;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** Which of the JDK's classes and methods the simulation replaces, and which it refuses. */
final class Substitutions {
  /** Would block a real thread, start one, or differ between runs, unless they are replaced. */
  private static final Pattern UNSUPPORTED =
      Pattern.compile(
          String.join(
              "|",
              ".*\\.wait\\((J|JI)?\\)V",
              "java/lang/Thread\\.(join|sleep|isAlive|holdsLock|getId|threadId)\\(.*",
              "java/lang/ThreadLocal\\.withInitial.*",
              "java/lang/(System\\.identityHashCode|Math\\.random).*",
              "java/time/\\w+\\.(now|system\\w*)\\(.*",
              "java/security/SecureRandom\\..*",
              "java/util/(Timer\\..*|\\w*Random\\.<init>\\(\\)V|IdentityHashMap\\..*)",
              "java/util/.*\\.(parallel|parallelStream|toUnmodifiableMap)\\(.*",
              "java/util/concurrent/(Executors|ForkJoin\\w+|ScheduledThreadPoolExecutor)\\..*",
              "java/util/concurrent/ThreadLocalRandom\\.next.*",
              "java/util/concurrent/.*\\.(await\\w*|take|park\\w*|sleep|invoke\\w+)\\(.*",
              "java/util/concurrent/.*\\.(schedule|scheduleAtFixedRate|\\w+Interruptibly)\\(.*",
              "java/util/concurrent/.*\\.(acquireUninterruptibly|newCondition)\\(.*",
              "java/util/concurrent/.*\\.(tryLock|poll|offer)\\(.*TimeUnit.*",
              "java/util/concurrent/.*\\.submit\\(Ljava/lang/Runnable.*",
              "java/util/concurrent/locks/(\\w*ReadWriteLock|StampedLock)\\..*",
              "java/util/concurrent/\\w*Future\\.(get|join|completeOnTimeout|delayedExecutor)\\(.*",
              "java/util/concurrent/\\w+\\.\\w+Async\\((?!.*Executor;\\)).*"));

  private static final Map<String, String> SUBCLASSES = new HashMap<>();

  /** By owner, name and the descriptor of the stand-in. */
  private static final Map<String, Handle> METHODS = new HashMap<>();

  static {
    Map.of(
            Thread.class,
            SimThread.class,
            ThreadLocal.class,
            SimThreadLocal.class,
            ReentrantLock.class,
            SimLock.class,
            Semaphore.class,
            SimSemaphore.class,
            CountDownLatch.class,
            SimLatch.class,
            ConcurrentHashMap.class,
            SimMap.class,
            ThreadPoolExecutor.class,
            SimPool.class)
        .forEach(
            (real, own) -> SUBCLASSES.put(Type.getInternalName(real), Type.getInternalName(own)));
    for (Class<?> type :
        List.of(
            Environment.class,
            Futures.class,
            Hashing.class,
            Parsing.class,
            SimLatch.class,
            SimPool.class,
            SimThread.Statics.class)) {
      for (Method method : type.getDeclaredMethods()) {
        Replaces replaces = method.getAnnotation(Replaces.class);
        if (replaces != null) {
          String descriptor = Type.getMethodDescriptor(method);
          METHODS.put(
              Type.getInternalName(replaces.value()) + "." + method.getName() + descriptor,
              new Handle(
                  Opcodes.H_INVOKESTATIC,
                  Type.getInternalName(type),
                  method.getName(),
                  descriptor,
                  false));
        }
      }
    }
  }

  private Substitutions() {}

  /** Returns the class to make in place of this one. */
  static String subclassOf(String type) {
    return SUBCLASSES.getOrDefault(type, type);
  }

  static @Nullable Handle standIn(boolean isStatic, String owner, String name, String descriptor) {
    String withReceiver = isStatic ? descriptor : "(L" + owner + ";" + descriptor.substring(1);
    return METHODS.get(owner + "." + name + withReceiver);
  }

  static boolean isUnsupported(String owner, String name, String descriptor) {
    return (owner.startsWith("java/") || name.equals("wait"))
        && UNSUPPORTED.matcher(owner + "." + name + descriptor).matches();
  }

  /** Returns whether the method's result iterates in another order in each JVM. */
  static boolean isSalted(String owner, String name) {
    return (owner.equals("java/util/Set") || owner.equals("java/util/Map"))
        && (name.equals("of") || name.equals("ofEntries") || name.equals("copyOf"));
  }
}
