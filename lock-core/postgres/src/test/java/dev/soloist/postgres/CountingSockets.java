package dev.soloist.postgres;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FilterInputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.SocketFactory;

/**
 * Counts the packets of requests that the driver sends. It waits for an answer after each. After a
 * request that mentions {@link #OVERFLOW}, a read fails as it would on a full stack.
 */
public final class CountingSockets extends SocketFactory {
  static final AtomicInteger SENT = new AtomicInteger();
  static final String OVERFLOW = "overflow-the-stack";

  @Override
  public Socket createSocket() {
    AtomicBoolean overflowing = new AtomicBoolean();
    return new Socket() {
      @Override
      public InputStream getInputStream() throws IOException {
        return new FilterInputStream(super.getInputStream()) {
          @Override
          public int read(byte[] bytes, int offset, int length) throws IOException {
            if (overflowing.getAndSet(false)) {
              throw new StackOverflowError();
            }
            return in.read(bytes, offset, length);
          }
        };
      }

      @Override
      public OutputStream getOutputStream() throws IOException {
        return new FilterOutputStream(super.getOutputStream()) {
          @Override
          public void write(byte[] bytes, int offset, int length) throws IOException {
            SENT.incrementAndGet();
            overflowing.set(new String(bytes, offset, length, ISO_8859_1).contains(OVERFLOW));
            out.write(bytes, offset, length);
          }
        };
      }
    };
  }

  @Override
  public Socket createSocket(String host, int port) {
    throw new UnsupportedOperationException();
  }

  @Override
  public Socket createSocket(String host, int port, InetAddress local, int localPort) {
    throw new UnsupportedOperationException();
  }

  @Override
  public Socket createSocket(InetAddress host, int port) {
    throw new UnsupportedOperationException();
  }

  @Override
  public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort) {
    throw new UnsupportedOperationException();
  }
}
