package dev.soloist.servers;

/** A running server, or group of them. Closing it ends its processes and deletes its data. */
public interface Server extends AutoCloseable {
  /** Returns the loopback address that the server listens on. */
  default String host() {
    return Ports.HOST;
  }

  /** Returns the client port; for a group, that of the first member in the URL. */
  int port();

  /** Returns {@code host:port}. */
  default String address() {
    return host() + ":" + port();
  }

  /** Returns the URL for {@code Locker.open}, with credentials. */
  String url();

  /** Starts again on the same port and data, and waits for an answer. Harmless if running. */
  void start();

  /** Shuts down in an orderly way, and waits for the end. Harmless if stopped. */
  void stop();

  /** Ends the server as a crash would, and waits for the end. Harmless if stopped. */
  void kill();

  /**
   * Freezes the server with SIGSTOP: connections stay open and hear nothing. Harmless if paused.
   */
  void pause();

  /** Ends a pause, as stopping, killing and closing also do. Harmless if not paused. */
  void resume();

  /** Stops, then starts. */
  default void restart() {
    stop();
    start();
  }

  @Override
  void close();
}
