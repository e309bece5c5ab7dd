package dev.soloist.release;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.soloist.Firing;
import dev.soloist.JobOptions;
import dev.soloist.JobRun;
import dev.soloist.Lease;
import dev.soloist.LockStatus;
import dev.soloist.Locker;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Instant;
import java.util.stream.Stream;

/**
 * A replica that answers one line per command. It runs on release 1's jar as well as on today's
 * classes: a method that release 1 lacks is linked only when a command needs it.
 */
final class ReplicaMain {
  private Locker locker;
  private JobRun run;
  private Lease.Scope scope;

  public static void main(String[] args) throws IOException {
    ReplicaMain replica = new ReplicaMain();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      try {
        System.out.println(replica.obey(line.split(" ", -1)));
      } catch (RuntimeException | LinkageError e) {
        e.printStackTrace();
        System.out.println("failed: " + e.toString().replace('\n', ' '));
      }
    }
    System.exit(0);
  }

  private Object obey(String[] words) {
    switch (words[0]) {
      case "origin" -> {
        return Locker.class.getProtectionDomain().getCodeSource().getLocation();
      }
      case "begin" -> {
        return begin(words[1], words[2], Instant.parse(words[3]), words[4], words[5]);
      }
      case "finish" -> {
        scope.close();
        return run.finish(null).outcome().orElseThrow();
      }
      case "sweep-and-list" -> {
        locker.admin().sweep();
        return Stream.concat(locker.admin().jobs(), locker.admin().locks())
            .map(LockStatus::name)
            .sorted()
            .toList();
      }
      case "open" -> locker = Locker.open(words[1]);
      case "close" -> locker.close();
      default -> throw new IllegalArgumentException(words[0]);
    }
    return "done";
  }

  /** Returns the run's token, or why it was skipped. */
  private Object begin(
      String name, String schedule, Instant time, String formerName, String formerSchedule) {
    Firing firing = Firing.at(time, schedule);
    JobOptions options = JobOptions.defaults();
    JobRun attempt =
        locker
            .jobs()
            .begin(
                name,
                formerSchedule.isEmpty() ? firing : firing.withFormerSchedule(formerSchedule),
                formerName.isEmpty() ? options : options.withFormerName(formerName));
    if (attempt.skipped().isPresent()) {
      return attempt.skipped().get().skipReason().orElseThrow();
    }
    run = attempt;
    scope = run.lease().enter();
    return run.lease().token();
  }
}
