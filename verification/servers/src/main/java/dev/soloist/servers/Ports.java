package dev.soloist.servers;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** Hands out loopback ports. */
public final class Ports {
  static final String HOST = "127.0.0.1";

  // Below the kernel's ephemeral range, also with Redis Cluster's bus 10,000 higher: otherwise an
  // outgoing connection could take the port of a stopped server, or connect to itself there.
  private static final int FIRST = 12_000;
  private static final int COUNT = 10_000;
  private static final int ATTEMPTS = 5;
  private static final AtomicInteger NEXT =
      new AtomicInteger(ThreadLocalRandom.current().nextInt(COUNT));

  /**
   * A JVM claims a TCP port by keeping the UDP port of that number until it exits. So the tests of
   * another module cannot take the port of a server that is stopped for a while.
   */
  private static final Queue<DatagramSocket> CLAIMS = new ConcurrentLinkedQueue<>();

  private Ports() {}

  /** Returns a loopback port that nothing listens on, and that no fixture in any JVM has. */
  public static int free() {
    for (int i = 0; i < COUNT; i++) {
      int port = FIRST + NEXT.updateAndGet(last -> (last + 1) % COUNT);
      try {
        CLAIMS.add(new DatagramSocket(port, InetAddress.getLoopbackAddress()));
        failIfTaken(port);
        return port;
      } catch (IOException taken) {
        // Try the next one.
      }
    }
    throw new IllegalStateException("No free loopback port from " + FIRST + " upwards");
  }

  static ServerSocket listen(int port) {
    try {
      return new ServerSocket(port, 512, InetAddress.getLoopbackAddress());
    } catch (IOException e) {
      throw new ClashException("Cannot listen on port " + port + ": " + e);
    }
  }

  /**
   * Waits until a port that this JVM has closed refuses connections. A child process that is being
   * started has a copy of every socket for a moment, and a copy of a listener still listens.
   */
  static void awaitClosed(int port) {
    Wait.until(
        () -> {
          failIfTaken(port);
          return true;
        },
        () -> "something still listens on port " + port);
  }

  /** Binds without listening, so that a child's copy of the probe neither answers nor blocks. */
  private static void failIfTaken(int port) throws IOException {
    try (Socket probe = new Socket()) {
      probe.setReuseAddress(true);
      probe.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
    }
  }

  /** Repeats a launch, which picks new ports each time, if another process took one first. */
  static <T> T retryingClashes(Supplier<T> launch) {
    for (int attempt = 1; ; attempt++) {
      try {
        return launch.get();
      } catch (ClashException e) {
        if (attempt == ATTEMPTS) {
          throw e;
        }
      }
    }
  }

  static final class ClashException extends IllegalStateException {
    private static final long serialVersionUID = 1L;

    ClashException(String message) {
      super(message);
    }
  }
}
