package dev.soloist.examples.fencing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import dev.soloist.postgres.StaleTokenException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.sql.SQLException;
import java.time.Duration;

/** Replica A: takes the lock, works until a line arrives, and then writes. */
final class SlowReplica {
  private SlowReplica() {}

  public static void main(String[] args) throws IOException, SQLException {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    String url = input.readLine();
    LockOptions options =
        LockOptions.defaults().withLease(Duration.ofSeconds(3)).withWait(Duration.ofMinutes(1));
    try (Locker locker = Locker.open(url);
        Lease lease = locker.acquire(Invoices.NAME, options)) {
      System.out.println("A holds the lock with token " + lease.token());
      if (input.readLine() == null) {
        return;
      }
      // Asking lease.isHeld() here would not close the gap: a pause can begin just after it.
      new Invoices(url).write("A", lease.token());
      System.out.println("A has written");
    } catch (StaleTokenException e) {
      System.out.println("A's write is refused: " + e.getMessage());
    }
  }
}
