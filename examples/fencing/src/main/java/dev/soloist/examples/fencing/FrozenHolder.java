package dev.soloist.examples.fencing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Consumer;

/** Starts replica A in a JVM of its own, freezes it past its lease, and plays replica B. */
final class FrozenHolder {
  private FrozenHolder() {}

  public static void main(String[] args) throws Exception {
    if (args.length != 1 || !args[0].startsWith("jdbc:postgresql://")) {
      System.err.println(
          "Give one argument, such as 'jdbc:postgresql://localhost/test?user=me&password=secret'");
      System.exit(2);
    }
    run(args[0], System.out::println);
  }

  static void run(String url, Consumer<String> say) throws Exception {
    try (Locker locker = Locker.open(url)) {
      Invoices invoices = new Invoices(url);
      invoices.startEmpty();
      Process a = startReplicaA();
      // A frozen process would not notice that this one has ended.
      Runtime.getRuntime().addShutdownHook(new Thread(a::destroyForcibly));
      try (PrintStream toA = new PrintStream(a.getOutputStream(), true, UTF_8);
          BufferedReader fromA = a.inputReader(UTF_8)) {
        toA.println(url);
        say.accept(nextLine(fromA));

        signal(a, "STOP");
        say.accept("A is frozen, and cannot renew its lease");
        LockOptions patient = LockOptions.defaults().withWait(Duration.ofMinutes(1));
        try (Lease lease = locker.acquire(Invoices.NAME, patient)) {
          invoices.write("B", lease.token());
          say.accept("B holds the lock with token " + lease.token() + ", and has written");
        }

        signal(a, "CONT");
        say.accept("A wakes up and carries on");
        toA.println("finish");
        say.accept(nextLine(fromA));
        say.accept("The table has invoices by " + invoices.authors());
      } finally {
        a.destroyForcibly().waitFor();
      }
    }
  }

  private static Process startReplicaA() throws IOException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String classPath = System.getProperty("java.class.path");
    return new ProcessBuilder(java, "-cp", classPath, SlowReplica.class.getName())
        .redirectError(ProcessBuilder.Redirect.INHERIT)
        .start();
  }

  private static String nextLine(BufferedReader fromA) throws IOException {
    String line = fromA.readLine();
    if (line == null) {
      throw new IOException("Replica A has ended early; its error is above");
    }
    return line;
  }

  private static void signal(Process process, String name)
      throws IOException, InterruptedException {
    if (new ProcessBuilder("sh", "-c", "kill -s " + name + " " + process.pid()).start().waitFor()
        != 0) {
      throw new IOException("Could not send SIG" + name + " to replica A");
    }
  }
}
