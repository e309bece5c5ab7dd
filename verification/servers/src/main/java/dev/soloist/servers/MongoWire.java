package dev.soloist.servers;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Enough of MongoDB's protocol to form a replica set, since the server comes without a shell. */
final class MongoWire {
  private static final int OP_MSG = 2013;

  private MongoWire() {}

  /** Runs a command on the admin database, and returns the reply with one char for each byte. */
  static String run(Server server, String command, Object argument) {
    Map<String, Object> fields = new LinkedHashMap<>();
    fields.put(command, argument);
    fields.put("$db", "admin");
    byte[] body = document(fields);
    int length = 21 + body.length;
    ByteBuffer message = ByteBuffer.allocate(length).order(LITTLE_ENDIAN);
    message.putInt(length).putInt(1).putInt(0).putInt(OP_MSG).putInt(0).put((byte) 0).put(body);
    try (Socket socket = new Socket(server.host(), server.port())) {
      socket.setSoTimeout(30_000);
      socket.getOutputStream().write(message.array());
      InputStream in = socket.getInputStream();
      int size = ByteBuffer.wrap(in.readNBytes(4)).order(LITTLE_ENDIAN).getInt();
      String reply = new String(in.readNBytes(size - 4), ISO_8859_1);
      if (reply.contains("\2errmsg\0")) {
        throw new IllegalStateException(server + " refused " + command + ": " + reply);
      }
      return reply;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static boolean isTrue(String reply, String field) {
    return reply.contains("\b" + field + "\0\1");
  }

  private static byte[] document(Map<?, ?> fields) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    fields.forEach((name, value) -> element(out, name, value));
    out.write(0);
    return prefixed(out.size() + 4, out.toByteArray());
  }

  private static void element(ByteArrayOutputStream out, Object name, Object value) {
    byte[] bytes;
    if (value instanceof Integer number) {
      out.write(0x10);
      bytes = prefixed(number, new byte[0]);
    } else if (value instanceof Map<?, ?> fields) {
      out.write(0x03);
      bytes = document(fields);
    } else if (value instanceof List<?> items) {
      out.write(0x04);
      Map<Integer, Object> byIndex = new LinkedHashMap<>();
      items.forEach(item -> byIndex.put(byIndex.size(), item));
      bytes = document(byIndex);
    } else {
      out.write(0x02);
      bytes = prefixed(terminated(value).length, terminated(value));
    }
    out.writeBytes(terminated(name));
    out.writeBytes(bytes);
  }

  private static byte[] terminated(Object text) {
    return (text + "\0").getBytes(UTF_8);
  }

  private static byte[] prefixed(int number, byte[] rest) {
    return ByteBuffer.allocate(4 + rest.length)
        .order(LITTLE_ENDIAN)
        .putInt(number)
        .put(rest)
        .array();
  }
}
