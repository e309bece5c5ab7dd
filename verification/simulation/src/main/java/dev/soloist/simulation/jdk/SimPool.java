package dev.soloist.simulation.jdk;

import dev.soloist.simulation.kernel.Node;
import dev.soloist.simulation.kernel.Scheduler;
import dev.soloist.simulation.kernel.Task;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A pool of simulated threads, each of which ends when the queue is empty. */
public final class SimPool extends ScheduledThreadPoolExecutor {
  private final Node node = Task.current().node();
  private final Queue<Runnable> queue = new ArrayDeque<>();
  private final List<Task> workers = new ArrayList<>();
  private final int threads;
  private final int backlog;
  private boolean shutdown;

  public SimPool(int threads) {
    this(threads, Integer.MAX_VALUE, new AbortPolicy());
  }

  /** Has the parameters of the constructor that it replaces. */
  public SimPool(
      int coreThreads,
      int threads,
      long keepAlive,
      TimeUnit unit,
      BlockingQueue<Runnable> queue,
      ThreadFactory factory,
      RejectedExecutionHandler onRejection) {
    this(threads, queue.remainingCapacity(), onRejection);
  }

  /** Replaces the constructor of a pool that starts a thread whenever none is idle. */
  public SimPool(
      int coreThreads,
      int threads,
      long keepAlive,
      TimeUnit unit,
      BlockingQueue<Runnable> queue,
      ThreadFactory factory) {
    this(threads);
  }

  private SimPool(int threads, int backlog, RejectedExecutionHandler onRejection) {
    super(0, onRejection);
    this.threads = threads;
    this.backlog = backlog;
  }

  @Replaces(Executors.class)
  public static ExecutorService newCachedThreadPool(ThreadFactory factory) {
    return new SimPool(Integer.MAX_VALUE);
  }

  @Replaces(Executors.class)
  public static ScheduledExecutorService newSingleThreadScheduledExecutor(ThreadFactory factory) {
    return new SimPool(1);
  }

  @Override
  public void execute(Runnable work) {
    Task.current().mayBePreempted();
    if (shutdown || queue.size() >= backlog) {
      getRejectedExecutionHandler().rejectedExecution(work, this);
    } else if (workers.size() < threads) {
      workers.add(node.start(() -> workOff(work)));
    } else {
      queue.add(work);
    }
  }

  private void workOff(Runnable first) {
    Task worker = Task.current();
    try {
      for (Runnable work = first; work != null; work = queue.poll()) {
        work.run();
        worker.clearInterrupt();
      }
    } finally {
      workers.remove(worker);
    }
  }

  @Override
  public <T> Future<T> submit(Callable<T> work) {
    CompletableFuture<T> result = new CompletableFuture<>();
    execute(
        () -> {
          try {
            result.complete(work.call());
          } catch (Throwable e) {
            result.completeExceptionally(e);
          }
        });
    return result;
  }

  /** Returns no future: the work goes on until the pool is shut down. */
  @Override
  @SuppressWarnings("NullAway")
  public @Nullable ScheduledFuture<?> scheduleWithFixedDelay(
      Runnable work, long first, long delay, TimeUnit unit) {
    Runnable once =
        () -> {
          if (!shutdown) {
            work.run();
            var unused = scheduleWithFixedDelay(work, delay, delay, unit);
          }
        };
    Scheduler.active().after(unit.toNanos(first), () -> node.start(once));
    return null;
  }

  @Override
  public void shutdown() {
    shutdown = true;
  }

  @Override
  public List<Runnable> shutdownNow() {
    shutdown = true;
    workers.forEach(Task::interrupt);
    List<Runnable> dropped = List.copyOf(queue);
    queue.clear();
    return dropped;
  }

  @Override
  public boolean isShutdown() {
    return shutdown;
  }

  @Override
  public boolean isTerminated() {
    return shutdown && workers.isEmpty();
  }
}
