package dev.soloist.spring.boot;

import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextClosedEvent;

/**
 * Drains Quartz's schedulers and JobRunr's servers, side by side, when the application begins to
 * close. No bean that a job uses has stopped by then, and no phase's timeout applies.
 */
final class SchedulerDrains implements ApplicationListener<ContextClosedEvent> {

  /** Waits for one scheduler's jobs, within the drain time. */
  interface Drain {
    void run() throws Exception;
  }

  private final ApplicationContext context;
  private final Map<Drain, String> drains = new ConcurrentHashMap<>();

  SchedulerDrains(ApplicationContext context) {
    this.context = context;
  }

  void add(String bean, Drain drain) {
    drains.put(drain, bean);
  }

  @Override
  public void onApplicationEvent(ContextClosedEvent event) {
    // The events of child contexts arrive here too.
    if (event.getApplicationContext().equals(context)) {
      List<CompletableFuture<Void>> started =
          drains.entrySet().stream().map(each -> start(each.getValue(), each.getKey())).toList();
      started.forEach(CompletableFuture::join);
    }
  }

  private static CompletableFuture<Void> start(String bean, Drain drain) {
    return CompletableFuture.runAsync(
        () -> {
          try {
            drain.run();
          } catch (Exception e) {
            SoloistAutoConfiguration.LOG.log(
                Level.ERROR, "The jobs of '" + bean + "' did not get the drain time", e);
          }
        },
        task -> new Thread(task, "soloist-drain").start());
  }

  @Override
  public boolean supportsAsyncExecution() {
    return false;
  }
}
