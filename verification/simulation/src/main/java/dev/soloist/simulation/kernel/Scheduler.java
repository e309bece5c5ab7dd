package dev.soloist.simulation.kernel;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * The queue of events, and the only source of time and chance. Time stands still while code runs,
 * and then leaps to the next event. A JVM runs one scheduler at a time.
 */
public final class Scheduler {
  public static final long NEVER = Long.MAX_VALUE;

  /** The true time at which each simulation starts. */
  public static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

  /** A thread that becomes ready runs within so many nanoseconds, which shuffles the threads. */
  static final long WAKE_UP_TIME = 50_000;

  private static final long MOST_EVENTS = 50_000_000;

  private static @Nullable Scheduler active;

  /** An action, or the turn of a task. */
  public static final class Event implements Comparable<Event> {
    final long time;
    private final long order;
    private @Nullable Runnable action;
    private @Nullable Task task;

    private Event(long time, long order, @Nullable Runnable action, @Nullable Task task) {
      this.time = time;
      this.order = order;
      this.action = action;
      this.task = task;
    }

    public void cancel() {
      action = null;
      task = null;
    }

    @Override
    public int compareTo(Event other) {
      return time != other.time ? Long.compare(time, other.time) : Long.compare(order, other.order);
    }
  }

  final Stacks stacks = Stacks.fastest(this);
  final Monitors monitors = new Monitors();
  private final Trace trace;
  private final SplittableRandom random;
  private final Queue<Event> events = new PriorityQueue<>();
  private final List<Node> nodes = new ArrayList<>();
  private @Nullable Task current;
  private @Nullable Throwable failure;
  private long now;
  private long order;
  private int identities;
  private boolean stopped;

  public Scheduler(long seed, Trace trace) {
    this.random = new SplittableRandom(seed);
    this.trace = trace;
  }

  public static Scheduler active() {
    if (active == null) {
      throw new IllegalStateException("The rewritten core was called outside a simulation");
    }
    return active;
  }

  /** Runs the first action and all that follows from it, until {@link #stop}. */
  public void run(Runnable first) {
    synchronized (Scheduler.class) {
      activate(this);
      try {
        after(0, first);
        stacks.runAll();
      } finally {
        activate(null);
      }
    }
    if (failure != null) {
      throw new IllegalStateException("The simulation failed at " + instant(), failure);
    }
  }

  private static void activate(@Nullable Scheduler scheduler) {
    active = scheduler;
  }

  /** Kills all processes, and drops the actions that are to come. */
  public void stop() {
    stopped = true;
    nodes.forEach(Node::kill);
  }

  /** Stops for a reason that is the simulation's own, which {@link #run} then throws. */
  public void fail(Throwable cause) {
    if (failure == null) {
      failure = cause;
      stop();
    }
  }

  /** Returns the true time, in nanoseconds since the start. */
  public long now() {
    return now;
  }

  public Instant instant() {
    return START.plusNanos(now);
  }

  public Trace trace() {
    return trace;
  }

  public SplittableRandom random() {
    return random;
  }

  /** Returns a number to stand for an object's address. */
  public int nextIdentity() {
    return ++identities * 0x9E3779B9;
  }

  /** Returns the task that runs now, or null during an action. */
  public @Nullable Task current() {
    return current;
  }

  public Node startNode(String name, Node.Console console) {
    Node node = new Node(this, name, nodes.size() + 1, console);
    nodes.add(node);
    return node;
  }

  /** Runs an action outside any process. It must not block. */
  public Event after(long nanos, Runnable action) {
    return add(new Event(now + nanos, order++, action, null));
  }

  Event turnAt(long time, Task task) {
    return add(new Event(time + random.nextLong(1, WAKE_UP_TIME), order++, null, task));
  }

  private Event add(Event event) {
    events.add(event);
    return event;
  }

  /** Runs actions until it is a task's turn. Returns null at the end. */
  @Nullable Task next() {
    current = null;
    for (Event event = events.poll(); event != null; event = events.poll()) {
      Task task = event.task;
      Runnable action = stopped ? null : event.action;
      if (task == null && action == null) {
        continue;
      }
      now = event.time;
      trace.mix(now);
      if (order > MOST_EVENTS && failure == null) {
        fail(new IllegalStateException("A busy loop has made over " + MOST_EVENTS + " events"));
      }
      if (action != null) {
        runAction(action);
      } else if (task != null && task.takeTurn()) {
        current = task;
        return task;
      }
    }
    return null;
  }

  private void runAction(Runnable action) {
    try {
      action.run();
    } catch (RuntimeException | Error e) {
      fail(e);
    }
  }
}
