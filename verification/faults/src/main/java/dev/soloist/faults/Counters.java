package dev.soloist.faults;

import dev.soloist.Lease;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.HashMap;
import java.util.Map;

/**
 * The resource that the locks protect: counters behind a fence, served on loopback. A holder reads
 * a counter, works, and writes the value plus one, whether or not it still has the lock.
 */
final class Counters implements AutoCloseable {
  private final ServerSocket listener = new ServerSocket(0, 64, InetAddress.getLoopbackAddress());
  private final Map<String, Long> values = new HashMap<>();
  private final Map<String, Long> fences = new HashMap<>();
  private final Journal journal;

  Counters(Journal journal) throws IOException {
    this.journal = journal;
    Terms.daemon("counters", this::accept);
  }

  int port() {
    return listener.getLocalPort();
  }

  private void accept() {
    try {
      while (true) {
        Socket socket = listener.accept();
        Terms.daemon("counter", () -> serve(socket));
      }
    } catch (IOException closed) {
      // The run is over.
    }
  }

  private void serve(Socket socket) {
    try (socket) {
      DataInputStream in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
      var out = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
      while (true) {
        out.writeLong(apply(in.readUTF(), in.readUTF(), in.readLong(), in.readLong()));
        out.flush();
      }
    } catch (IOException gone) {
      // The replica has ended.
    }
  }

  /** A value of zero only reads. A read raises the fence too, or an older write could follow it. */
  private synchronized long apply(String name, String request, long token, long value) {
    boolean accepted = fences.merge(name, token, Math::max) == token;
    journal.write(Event.Type.ACCESS, name, request, token, value, accepted);
    if (accepted && value > 0) {
      values.put(name, value);
    }
    return values.getOrDefault(name, 0L);
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }

  /** One thread's connection. */
  static final class Client implements AutoCloseable {
    private final Socket socket;
    private final DataInputStream in;
    private final DataOutputStream out;

    Client(int port) throws IOException {
      socket = new Socket(InetAddress.getLoopbackAddress(), port);
      in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
      out = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
    }

    /** Writes the value unless it is zero, and returns the counter. */
    long access(Lease lease, String request, long value) throws IOException {
      out.writeUTF(lease.name());
      out.writeUTF(request);
      out.writeLong(lease.token());
      out.writeLong(value);
      out.flush();
      return in.readLong();
    }

    @Override
    public void close() throws IOException {
      socket.close();
    }
  }
}
