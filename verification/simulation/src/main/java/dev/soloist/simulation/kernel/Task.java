package dev.soloist.simulation.kernel;

import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A simulated thread. It runs until it waits or is preempted. */
public final class Task {
  private static final int PREEMPTED_ONE_IN = 200;
  private static final long LONGEST_PREEMPTION = 30_000_000;

  /** Unwinds the threads of a dead process. Code that catches it meets it again at once. */
  private static final class Killed extends Error {
    private static final long serialVersionUID = 1L;

    Killed() {
      super("The process is dead", null, false, false);
    }
  }

  final List<Object> monitors = new ArrayList<>();

  /** What {@link Stacks} runs it on, once it has begun. */
  @Nullable Object stack;

  private final Node node;
  private final Scheduler scheduler;
  private final Runnable body;
  private Scheduler.@Nullable Event turn;
  private @Nullable IdentityHashMap<Object, @Nullable Object> locals;
  private boolean interrupted;
  private boolean done;
  private int atomicDepth;

  Task(Node node, Runnable body) {
    this.node = node;
    this.scheduler = node.scheduler;
    this.body = body;
  }

  /** Returns the calling task, or unwinds it if its process is dead. */
  public static Task current() {
    Task task = Scheduler.active().current();
    if (task == null) {
      throw new IllegalStateException("Only a simulated thread may call this, not an action");
    }
    task.requireAlive();
    return task;
  }

  private void requireAlive() {
    if (node.isDead()) {
      throw new Killed();
    }
  }

  public Node node() {
    return node;
  }

  /** Returns the values of its thread-local variables. */
  public IdentityHashMap<Object, @Nullable Object> locals() {
    if (locals == null) {
      locals = new IdentityHashMap<>(4);
    }
    return locals;
  }

  void run() {
    try {
      requireAlive();
      body.run();
    } catch (Throwable e) {
      if (!node.isDead()) {
        node.print(Level.ERROR, "A thread died", e);
      }
    } finally {
      done = true;
      node.tasks.remove(this);
    }
  }

  /** Returns false, and takes a later turn, if the process is frozen. */
  boolean takeTurn() {
    boolean frozen = node.frozenUntil() > scheduler.now();
    turn = frozen ? scheduler.turnAt(node.frozenUntil(), this) : null;
    return !frozen;
  }

  /** Has the task look again at what it waits for. */
  public void wake() {
    boolean soon = turn != null && turn.time <= scheduler.now() + Scheduler.WAKE_UP_TIME;
    if (!done && !soon && scheduler.current() != this) {
      if (turn != null) {
        turn.cancel();
      }
      turn = scheduler.turnAt(scheduler.now(), this);
    }
  }

  public void interrupt() {
    interrupted = true;
    wake();
  }

  public boolean isInterrupted() {
    return interrupted;
  }

  public boolean clearInterrupt() {
    boolean was = interrupted;
    interrupted = false;
    return was;
  }

  /**
   * Waits through interrupts, and returns false if the time ran out first. Whoever makes the
   * condition true must {@link #wake} the task.
   */
  public boolean await(BooleanSupplier condition, long nanos) {
    long now = scheduler.now();
    long deadline = nanos >= Scheduler.NEVER / 2 ? Scheduler.NEVER : now + Math.max(0, nanos);
    while (!condition.getAsBoolean()) {
      if (scheduler.now() >= deadline) {
        return false;
      }
      suspendUntil(deadline);
    }
    return true;
  }

  public boolean awaitInterruptibly(BooleanSupplier condition, long nanos)
      throws InterruptedException {
    boolean met = await(() -> interrupted || condition.getAsBoolean(), nanos);
    if (clearInterrupt()) {
      throw new InterruptedException();
    }
    return met;
  }

  public void sleep(long nanos) throws InterruptedException {
    awaitInterruptibly(() -> false, nanos);
  }

  private void suspendUntil(long deadline) {
    requireAlive();
    if (atomicDepth > 0) {
      scheduler.fail(new IllegalStateException("A thread blocks inside a map's atomic update"));
      requireAlive();
    }
    turn = deadline == Scheduler.NEVER ? null : scheduler.turnAt(deadline, this);
    scheduler.monitors.suspended(this);
    scheduler.stacks.suspend(this);
    scheduler.monitors.resumed(this);
    requireAlive();
  }

  /** Now and then lets other threads overtake this one, as an operating system would. */
  public void mayBePreempted() {
    if (atomicDepth == 0 && scheduler.random().nextInt(PREEMPTED_ONE_IN) == 0) {
      await(() -> false, scheduler.random().nextLong(LONGEST_PREEMPTION));
    }
  }

  /** Until {@link #endAtomic}, the JDK holds a real lock, so the task must keep its turn. */
  public void beginAtomic() {
    atomicDepth++;
  }

  public void endAtomic() {
    atomicDepth--;
  }
}
