package dev.soloist.etcd;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.soloist.LockStoreException;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.ClientBuilder;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/**
 * The way to the cluster: a jetcd client, and the store's one thread.
 *
 * <p>A client that the store made is replaced once it has failed. gRPC would otherwise wait up to
 * two minutes between attempts to reconnect, and go on sending to a member that has fallen silent.
 */
final class Connection implements AutoCloseable {
  /** The least age at which a client is replaced, so that an outage causes no storm. */
  static final Duration RECONNECT_PAUSE = Duration.ofMillis(100);

  private final ScheduledThreadPoolExecutor thread;
  private final Function<ExecutorService, Client> clients;
  private final boolean owned;
  private final String address;
  private final Duration timeout;
  private final Set<Link> open = ConcurrentHashMap.newKeySet();
  private Link current;
  private boolean closed;

  Connection(
      Function<ExecutorService, Client> clients, boolean owned, String address, Duration timeout) {
    this.clients = clients;
    this.owned = owned;
    this.address = address;
    this.timeout = timeout;
    this.thread =
        new ScheduledThreadPoolExecutor(
            1, Connection::newThread, new ThreadPoolExecutor.DiscardPolicy());
    // Loading the client's classes can take seconds, which no call's timeout should pay for.
    this.current = newLink();
  }

  static Connection owning(ClientBuilder settings, String address, Duration timeout) {
    return new Connection(
        thread -> settings.executorService(thread).build(), true, address, timeout);
  }

  static Connection borrowing(Client client, Duration timeout) {
    return new Connection(thread -> client, false, "etcd", timeout);
  }

  /** Starts the clock of one store operation. */
  Call call() {
    return new Call(this, timeout);
  }

  String address() {
    return address;
  }

  /** Runs a task that does not block. After {@link #close} it is dropped. */
  @SuppressWarnings("FutureReturnValueIgnored")
  void later(Duration delay, Runnable task) {
    thread.schedule(task, delay.toNanos(), NANOSECONDS);
  }

  /** Returns the client for a stream, which ends when that client is replaced. */
  synchronized Client client() {
    return link().client;
  }

  /** Sends a request. Its client stays open until the reply, even if it is replaced meanwhile. */
  <T> CompletableFuture<T> send(Function<Client, CompletableFuture<T>> request) {
    Link link = enter();
    CompletableFuture<T> reply;
    try {
      reply = request.apply(link.client);
    } catch (RuntimeException e) {
      reply = CompletableFuture.failedFuture(e);
    }
    return reply.whenComplete(
        (result, error) -> {
          if (error != null && new Failure(error).isTransport()) {
            link.failed = true;
          }
          leave(link);
        });
  }

  /** Gives up on a client that has left a request unanswered since then, unless it is newer. */
  synchronized void silentSince(long nanos) {
    if (current.usedBefore(nanos)) {
      current.failed = true;
    }
  }

  private synchronized Link enter() {
    Link link = link();
    link.users.incrementAndGet();
    return link;
  }

  private Link link() {
    if (closed) {
      throw LockStoreException.refused("The store on " + address + " is closed", null);
    }
    Link old = current;
    if (owned && old.failed && old.usedBefore(System.nanoTime() - RECONNECT_PAUSE.toNanos())) {
      current = newLink();
      leave(old);
    }
    if (current.firstUse.isEmpty()) {
      current.firstUse = OptionalLong.of(System.nanoTime());
    }
    return current;
  }

  private Link newLink() {
    Link link = new Link(clients.apply(thread));
    if (owned) {
      open.add(link);
    }
    return link;
  }

  private void leave(Link link) {
    if (link.users.decrementAndGet() == 0) {
      later(Duration.ZERO, () -> close(link));
    }
  }

  private void close(Link link) {
    if (open.remove(link)) {
      link.client.close();
    }
  }

  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    open.forEach(this::close);
    thread.shutdownNow();
  }

  private static Thread newThread(Runnable task) {
    Thread thread = new Thread(task, "soloist-etcd");
    thread.setDaemon(true);
    return thread;
  }

  private static final class Link {
    final Client client;

    /** A {@link System#nanoTime}, guarded by the connection. */
    OptionalLong firstUse = OptionalLong.empty();

    /** The requests in flight, and one more while this is the current link. */
    final AtomicInteger users = new AtomicInteger(1);

    volatile boolean failed;

    Link(Client client) {
      this.client = client;
      // Makes the channel now. jetcd would otherwise make one for a request that races with close.
      client.getKVClient();
    }

    boolean usedBefore(long nanos) {
      return firstUse.isPresent() && firstUse.getAsLong() - nanos < 0;
    }
  }
}
