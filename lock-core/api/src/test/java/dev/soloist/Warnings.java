package dev.soloist;

import java.io.ByteArrayOutputStream;
import java.nio.charset.Charset;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.logging.StreamHandler;

/** Collects the engine's warnings while it is open. */
final class Warnings implements AutoCloseable {
  private final Logger log = Logger.getLogger("dev.soloist");
  private final ByteArrayOutputStream printed = new ByteArrayOutputStream();
  private final StreamHandler handler = new StreamHandler(printed, new SimpleFormatter());

  Warnings() {
    handler.setLevel(Level.WARNING);
    log.addHandler(handler);
  }

  String text() {
    handler.flush();
    return printed.toString(Charset.defaultCharset());
  }

  @Override
  public void close() {
    log.removeHandler(handler);
  }
}
