package dev.soloist.spring.scheduling;

import static java.time.Duration.ofMinutes;

import dev.soloist.Lease;
import dev.soloist.LockEvent;
import dev.soloist.Locker;
import java.io.IOException;
import java.time.Clock;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.support.TaskUtils;

/**
 * A replica in a JVM of its own. Its job reports on standard output, and ends on a line of input.
 */
@EnableSingletonScheduling
class Application {
  public static void main(String[] args) throws InterruptedException {
    AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    context.registerBean(
        Locker.class, () -> Locker.builder(args[0]).listener(Application::report).build());
    context.registerBean(
        TaskScheduler.class,
        () ->
            Threading.THREAD_PER_TASK.scheduler(
                Clock.systemUTC(), TaskUtils.LOG_AND_SUPPRESS_ERROR_HANDLER));
    context.register(Application.class);
    context.registerShutdownHook();
    context.refresh();
    // Virtual threads do not keep a JVM alive.
    Thread.sleep(ofMinutes(3).toMillis());
  }

  private static void report(LockEvent event) {
    if (event.type() == LockEvent.Type.SKIPPED) {
      System.out.println("skipped");
    }
  }

  @Scheduled(fixedRateString = "36500d")
  @SingletonJob(name = "job", maxAttempts = "2")
  void run() throws IOException {
    Lease lease = Lease.current().orElseThrow();
    System.out.println("attempt " + lease.attempt());
    System.in.read();
    System.out.println("held " + lease.isHeld());
  }

  @EventListener(ContextClosedEvent.class)
  void closing() {
    System.out.println("closing");
  }
}
