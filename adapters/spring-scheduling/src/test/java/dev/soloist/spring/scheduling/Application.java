package dev.soloist.spring.scheduling;

import dev.soloist.Lease;
import dev.soloist.LockEvent;
import dev.soloist.Locker;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.context.support.DefaultLifecycleProcessor;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/**
 * A replica in a JVM of its own. Its job reports on standard output, and ends on a line of input.
 * The arguments are the store's URL and the drain time.
 */
@EnableSingletonScheduling
class Application {
  private static final CountDownLatch END = new CountDownLatch(1);

  public static void main(String[] args) throws IOException {
    AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    context.registerBean(
        Locker.class,
        () ->
            Locker.builder(args[0])
                .drainTimeout(Duration.parse(args[1]))
                .listener(Application::report)
                .build());
    context.registerBean(ThreadPoolTaskScheduler.class);
    context.registerBean(
        "lifecycleProcessor",
        DefaultLifecycleProcessor.class,
        () -> {
          DefaultLifecycleProcessor phases = new DefaultLifecycleProcessor();
          phases.setTimeoutPerShutdownPhase(50);
          return phases;
        });
    context.register(Application.class);
    context.registerShutdownHook();
    context.refresh();
    System.in.read();
    END.countDown();
  }

  private static void report(LockEvent event) {
    if (event.type() == LockEvent.Type.SKIPPED) {
      System.out.println("skipped");
    }
  }

  @Scheduled(fixedRateString = "36500d")
  @SingletonJob(name = "job", maxAttempts = "2")
  void run() {
    Lease lease = Lease.current().orElseThrow();
    System.out.println("attempt " + lease.attempt());
    try {
      END.await();
      System.out.println("held " + lease.isHeld());
    } catch (InterruptedException e) {
      System.out.println("interrupted");
    }
  }

  @EventListener(ContextClosedEvent.class)
  void closing() {
    System.out.println("closing");
  }
}
