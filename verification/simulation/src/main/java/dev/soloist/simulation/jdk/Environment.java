package dev.soloist.simulation.jdk;

import dev.soloist.simulation.kernel.Scheduler;
import dev.soloist.simulation.kernel.Task;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.text.MessageFormat;
import java.time.Clock;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.Optional;
import java.util.ResourceBundle;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** A simulated process's clocks, random numbers, identity and log. */
public final class Environment {
  private Environment() {}

  @Replaces(System.class)
  public static long nanoTime() {
    return Task.current().node().nanoTime();
  }

  @Replaces(System.class)
  public static long currentTimeMillis() {
    return now().toEpochMilli();
  }

  @Replaces(Instant.class)
  public static Instant now() {
    return Task.current().node().wallTime();
  }

  @Replaces(Clock.class)
  public static Clock systemUTC() {
    InstantSource source = Environment::now;
    return source.withZone(ZoneOffset.UTC);
  }

  private static SplittableRandom random() {
    return Scheduler.active().random();
  }

  @Replaces(ThreadLocalRandom.class)
  public static long nextLong(ThreadLocalRandom real) {
    return random().nextLong();
  }

  @Replaces(ThreadLocalRandom.class)
  public static long nextLong(ThreadLocalRandom real, long bound) {
    return random().nextLong(bound);
  }

  @Replaces(ThreadLocalRandom.class)
  public static long nextLong(ThreadLocalRandom real, long origin, long bound) {
    return random().nextLong(origin, bound);
  }

  @Replaces(UUID.class)
  public static UUID randomUUID() {
    return new UUID(random().nextLong(), random().nextLong());
  }

  @Replaces(InetAddress.class)
  public static InetAddress getLocalHost() throws UnknownHostException {
    return InetAddress.getByAddress("simulated", new byte[] {127, 0, 0, 1});
  }

  @Replaces(ProcessHandle.class)
  public static long pid(ProcessHandle real) {
    return Task.current().node().pid();
  }

  /** As between hosts, no process can see that another has died. */
  @Replaces(ProcessHandle.class)
  public static Optional<ProcessHandle> of(long pid) {
    return Optional.of(ProcessHandle.current());
  }

  @Replaces(System.class)
  public static System.Logger getLogger(String name) {
    return new Log(name);
  }

  private record Log(String getName) implements System.Logger {
    @Override
    public boolean isLoggable(Level level) {
      return level.getSeverity() >= Level.WARNING.getSeverity();
    }

    @Override
    public void log(Level level, ResourceBundle bundle, String message, @Nullable Throwable e) {
      if (isLoggable(level)) {
        Task.current().node().print(level, message, e);
      }
    }

    @Override
    public void log(Level level, ResourceBundle bundle, String text, Object @Nullable ... values) {
      String message = values == null ? text : MessageFormat.format(text, values);
      log(level, bundle, message, (Throwable) null);
    }
  }

  /** Called before a method of the JDK that would really block, or differ from run to run. */
  public static void unsupported(String method) {
    IllegalStateException failure =
        new IllegalStateException(
            "The core calls "
                + method
                + ", which is not simulated. Add a stand-in to "
                + Environment.class.getPackageName());
    Scheduler.active().fail(failure);
    throw failure;
  }
}
