package dev.soloist.servers;

import java.nio.file.Path;

/**
 * H2's TCP server in a JVM of its own, with one database in a file. It needs H2 on this JVM's class
 * path. Data survives a restart or a kill.
 */
public final class H2Server extends ServerProcess {
  private H2Server() {
    super(new Workspace("h2"), Ports.free());
  }

  /** Starts a server. The first connection creates the database. */
  public static H2Server launch() {
    return Ports.retryingClashes(() -> launched(new H2Server()));
  }

  /** By default H2 would write a commit to its file up to half a second after confirming it. */
  @Override
  public String url() {
    return "jdbc:h2:tcp://" + address() + "/soloist;USER=sa;WRITE_DELAY=0;DB_CLOSE_DELAY=-1";
  }

  @Override
  Command command() {
    return workspace
        .command(Path.of(System.getProperty("java.home"), "bin", "java"))
        .add("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx256m")
        .add("-Dh2.bindAddress=" + host(), "-cp", System.getProperty("java.class.path"))
        .add("org.h2.tools.Server", "-tcp", "-tcpPort", port())
        .add("-baseDir", folder(), "-ifNotExists");
  }

  @Override
  boolean listens(String log) {
    return log.contains("TCP server running");
  }

  /** H2 writes that line only after it has connected to itself. */
  @Override
  boolean answers() {
    return true;
  }
}
