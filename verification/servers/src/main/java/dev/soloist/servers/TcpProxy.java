package dev.soloist.servers;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A loopback proxy with switchable network faults. One fault holds at a time, for open and new
 * connections alike, until the next one or {@link #heal}.
 */
public final class TcpProxy implements AutoCloseable {
  private enum Mode {
    PASS,
    CUT,
    SILENT,
    LOSE_REPLIES,
    CLOSED
  }

  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  private volatile int targetPort;
  private final @Nullable Server target;
  private final int port = Ports.free();
  private final Set<Link> links = ConcurrentHashMap.newKeySet();
  private final AtomicInteger accepted = new AtomicInteger();
  private final AtomicInteger dropped = new AtomicInteger();

  /** The text of the request whose reply is to be dropped, with one char per byte. */
  private final AtomicReference<@Nullable String> doomedRequest = new AtomicReference<>();

  /** The same for text in the reply itself. */
  private final AtomicReference<@Nullable String> doomedReply = new AtomicReference<>();

  private final Map<String, String> replacements = new ConcurrentHashMap<>();

  /** Guards mode and delay, and is notified when they change. */
  private final Object gate = new Object();

  private Mode mode = Mode.CUT;
  private Duration delay = Duration.ZERO;
  private @Nullable Listener listener;

  private TcpProxy(int targetPort, @Nullable Server target) {
    this.targetPort = targetPort;
    this.target = target;
    heal();
  }

  /** Starts a proxy in front of one server. For a group, make one per member. */
  public static TcpProxy to(Server server) {
    return Ports.retryingClashes(() -> new TcpProxy(server.port(), server));
  }

  /** Starts a proxy in front of a loopback port. */
  public static TcpProxy to(int port) {
    return Ports.retryingClashes(() -> new TcpProxy(port, null));
  }

  /** Returns the loopback address that the proxy listens on. */
  public String host() {
    return Ports.HOST;
  }

  /** Returns the port that the proxy listens on. */
  public int port() {
    return port;
  }

  /** Returns the server's URL, leading through the proxy. */
  public String url() {
    if (target == null) {
      throw new IllegalStateException("This proxy knows only a port; use reroute(url)");
    }
    return reroute(target.url());
  }

  /** Returns any URL of the server, such as its JDBC URL, leading through the proxy. */
  public String reroute(String url) {
    String direct = host() + ":" + targetPort;
    if (!url.contains(direct)) {
      throw new IllegalArgumentException("The URL does not lead to " + direct);
    }
    return url.replace(direct, host() + ":" + port);
  }

  /** Leads new connections to another server, as an address that moves in a failover does. */
  public void retarget(Server next) {
    targetPort = next.port();
  }

  /** Resets open connections and refuses new ones. */
  public void cut() {
    switchTo(Mode.CUT, Duration.ZERO);
  }

  /**
   * Lets nothing through, not even a close; new connections open and hear nothing. As after a real
   * partition, what was sent meanwhile arrives on {@link #heal}; {@link #cut} first to discard it.
   */
  public void silent() {
    switchTo(Mode.SILENT, Duration.ZERO);
  }

  /** Holds each piece of data this long, in each direction: a round trip takes twice the delay. */
  public void slow(Duration delay) {
    switchTo(Mode.PASS, delay);
  }

  /**
   * Lets requests through and discards replies. A connection that lost a reply is reset when the
   * fault ends, because TCP never delivers a stream with a hole in it.
   */
  public void loseReplies() {
    switchTo(Mode.LOSE_REPLIES, Duration.ZERO);
  }

  /** Once: lets the next request through, then resets its connection in place of the reply. */
  public void dropNextReply() {
    dropNextReplyTo("");
  }

  /**
   * Like {@link #dropNextReply}, for the next request that contains the text, such as a lock's
   * name, so that background traffic does not use up the fault. The text must arrive in one read,
   * as it does in a small request, and unencrypted.
   */
  public void dropNextReplyTo(String text) {
    doomedRequest.set(charPerByte(text));
  }

  /**
   * Once: resets a connection in place of the next reply that contains the text. Use it for HTTP/2,
   * where a server sends frames of its own before it has handled the request.
   */
  public void dropNextReplyWith(String text) {
    doomedReply.set(charPerByte(text));
  }

  private static String charPerByte(String text) {
    return new String(text.getBytes(UTF_8), ISO_8859_1);
  }

  /**
   * From now on, replaces ASCII text in replies, such as a port that a sentinel names, so that the
   * client's next connection leads through a proxy too. The text must arrive in one read.
   */
  public void replaceInReplies(String text, String replacement) {
    replacements.put(text, replacement);
  }

  /** Ends every fault. */
  public void heal() {
    doomedRequest.set(null);
    doomedReply.set(null);
    switchTo(Mode.PASS, Duration.ZERO);
  }

  /** Returns the number of connections that are open now. */
  public int openConnections() {
    return links.size();
  }

  /** Returns the number of connections accepted so far. */
  public int acceptedConnections() {
    return accepted.get();
  }

  /** Returns how many pieces of replies were discarded so far: proof that a fault struck. */
  public int droppedReplies() {
    return dropped.get();
  }

  @Override
  public void close() {
    switchTo(Mode.CLOSED, Duration.ZERO);
  }

  private synchronized void switchTo(Mode next, Duration nextDelay) {
    boolean refuse = next == Mode.CUT || next == Mode.CLOSED;
    if (mode == Mode.CLOSED) {
      if (refuse) {
        return;
      }
      throw new IllegalStateException("The proxy is closed");
    }
    if (refuse && listener != null) {
      listener.stop();
      listener = null;
    }
    synchronized (gate) {
      for (Link link : List.copyOf(links)) {
        if (refuse || (link.hasHole && next == Mode.PASS)) {
          link.reset();
        }
      }
      mode = next;
      delay = nextDelay;
      gate.notifyAll();
    }
    if (!refuse && listener == null) {
      listener = new Listener();
    }
  }

  private Thread spawn(Runnable task) {
    Thread thread = new Thread(task, "tcp-proxy-" + port);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  private static void closeQuietly(Closeable socket) {
    try {
      socket.close();
    } catch (IOException e) {
      // It is as closed as it will get.
    }
  }

  private final class Listener {
    private final ServerSocket socket;
    private final Thread thread;

    Listener() {
      socket = Ports.listen(port);
      thread = spawn(this::accept);
    }

    private void accept() {
      try {
        while (true) {
          Link link = new Link(socket.accept());
          links.add(link);
          accepted.incrementAndGet();
          spawn(link::run);
        }
      } catch (IOException e) {
        if (!socket.isClosed()) {
          throw new UncheckedIOException(e);
        }
      }
    }

    /** The port stays open, and a link may still be added, until the thread has left accept. */
    void stop() {
      closeQuietly(socket);
      boolean interrupted = Thread.interrupted();
      try {
        thread.join();
        Ports.awaitClosed(port);
      } catch (InterruptedException e) {
        interrupted = true;
      }
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** A client's connection and its twin to the server, with a thread for each direction. */
  private final class Link {
    private final Socket client;
    private final Socket server = new Socket();
    private final AtomicInteger openDirections = new AtomicInteger(2);
    private volatile boolean doomed;
    private boolean hasHole;

    Link(Socket client) {
      this.client = client;
    }

    void run() {
      try {
        awaitPassage();
        server.connect(new InetSocketAddress(LOOPBACK, targetPort));
        server.setTcpNoDelay(true);
        client.setTcpNoDelay(true);
      } catch (IOException e) {
        reset();
        return;
      }
      spawn(() -> pump(false));
      pump(true);
    }

    private void pump(boolean requests) {
      Socket from = requests ? client : server;
      Socket to = requests ? server : client;
      byte[] buffer = new byte[16_384];
      try {
        for (int length; (length = from.getInputStream().read(buffer)) >= 0; ) {
          awaitPassage();
          markIfDoomed(requests ? doomedRequest : doomedReply, buffer, length);
          if (!requests && losesReply()) {
            continue;
          }
          if (requests || replacements.isEmpty()) {
            to.getOutputStream().write(buffer, 0, length);
          } else {
            to.getOutputStream().write(replaced(buffer, length));
          }
        }
        awaitPassage();
        to.shutdownOutput();
        if (openDirections.decrementAndGet() == 0) {
          close();
        }
      } catch (IOException e) {
        awaitPassage();
        reset();
      }
    }

    private byte[] replaced(byte[] reply, int length) {
      String text = new String(reply, 0, length, ISO_8859_1);
      for (Map.Entry<String, String> replacement : replacements.entrySet()) {
        text = text.replace(replacement.getKey(), replacement.getValue());
      }
      return text.getBytes(ISO_8859_1);
    }

    private void markIfDoomed(AtomicReference<@Nullable String> sought, byte[] data, int length) {
      String text = sought.get();
      if (text != null
          && new String(data, 0, length, ISO_8859_1).contains(text)
          && sought.compareAndSet(text, null)) {
        doomed = true;
      }
    }

    private boolean losesReply() {
      synchronized (gate) {
        if (!doomed && mode != Mode.LOSE_REPLIES) {
          return false;
        }
        dropped.incrementAndGet();
        hasHole = true;
        if (doomed) {
          reset();
        }
        return true;
      }
    }

    /** Waits out silence and delay. */
    private void awaitPassage() {
      long arrived = System.nanoTime();
      synchronized (gate) {
        try {
          while (!client.isClosed()) {
            long left = delay.toNanos() - (System.nanoTime() - arrived);
            if (mode == Mode.SILENT) {
              gate.wait();
            } else if (left > 0) {
              TimeUnit.NANOSECONDS.timedWait(gate, left);
            } else {
              return;
            }
          }
        } catch (InterruptedException e) {
          Thread.currentThread().interrupt();
          reset();
        }
      }
    }

    void reset() {
      for (Socket socket : List.of(client, server)) {
        try {
          socket.setSoLinger(true, 0);
        } catch (IOException e) {
          // Closed already.
        }
      }
      close();
    }

    private void close() {
      closeQuietly(client);
      closeQuietly(server);
      links.remove(this);
    }
  }
}
