package dev.soloist.release;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One job through a deploy. Each method fires it on two replicas, and checks who ran. */
final class DeployedJob {
  private static final String ALREADY_RUN = "ALREADY_RUN";

  /** How today's replicas declare the job, compared with those of release 1. */
  enum Change {
    NONE,
    RENAMED,
    SCHEDULE_ADDED
  }

  private final Change change;
  private final String name;
  private Instant time = Instant.now().minus(1, ChronoUnit.DAYS).truncatedTo(ChronoUnit.SECONDS);
  private long lastToken;

  DeployedJob(Change change, String name) {
    this.change = change;
    this.name = name;
  }

  /** The second replica is late for one firing, and comes to the next while that still runs. */
  void fireOneAfterTheOther(Replica first, Replica second) throws IOException {
    Instant firing = next();
    Instant following = next();
    ran(first, first.ask(begin(first, firing)));
    assertThat(second.ask(begin(second, firing))).as(on(second)).isEqualTo(ALREADY_RUN);
    assertThat(second.ask(begin(second, following))).as(on(second)).isEqualTo("BUSY");
    finish(first);
    assertThat(second.ask(begin(second, firing))).as(on(second)).isEqualTo(ALREADY_RUN);

    ran(second, second.ask(begin(second, following)));
    finish(second);
    assertThat(first.ask(begin(first, following))).as(on(first)).isEqualTo(ALREADY_RUN);
  }

  /**
   * Both replicas come to a firing at once, and those that have the added schedule to one of that.
   */
  void fireAtOnce(List<Replica> replicas) throws IOException {
    Instant firing = next();
    replicas.forEach(replica -> replica.send(begin(replica, firing)));
    exactlyOneRan(replicas);

    List<Replica> upgraded = replicas.stream().filter(replica -> !replica.isRelease1()).toList();
    if (change == Change.SCHEDULE_ADDED && !upgraded.isEmpty()) {
      Instant added = upgraded.size() == replicas.size() ? firing : next();
      upgraded.forEach(replica -> replica.send(begin(name, "added", added, "", "default")));
      exactlyOneRan(upgraded);
    }
  }

  private void exactlyOneRan(List<Replica> replicas) throws IOException {
    Map<Replica, String> answers = new LinkedHashMap<>();
    for (Replica replica : replicas) {
      answers.put(replica, replica.answer());
    }
    List<Replica> winners =
        replicas.stream().filter(replica -> answers.get(replica).matches("\\d+")).toList();
    assertThat(winners).as("%s at %s: %s", name, time, answers).hasSize(1);
    ran(winners.get(0), answers.get(winners.get(0)));
    finish(winners.get(0));
  }

  private void ran(Replica replica, String answer) {
    assertThat(answer).as(on(replica)).containsOnlyDigits();
    assertThat(Long.parseLong(answer)).as("token of " + on(replica)).isGreaterThan(lastToken);
    lastToken = Long.parseLong(answer);
  }

  private void finish(Replica replica) throws IOException {
    assertThat(replica.ask("finish")).as(on(replica)).isEqualTo("SUCCEEDED");
  }

  private String begin(Replica replica, Instant firing) {
    return switch (replica.isRelease1() ? Change.NONE : change) {
      case NONE -> begin(name, "default", firing, "", "");
      case RENAMED -> begin(name + "-2", "default", firing, name, "");
      case SCHEDULE_ADDED -> begin(name, "original", firing, "", "default");
    };
  }

  private static String begin(
      String name, String schedule, Instant firing, String formerName, String formerSchedule) {
    return String.join(" ", "begin", name, schedule, "" + firing, formerName, formerSchedule);
  }

  private Instant next() {
    time = time.plusSeconds(1);
    return time;
  }

  private String on(Replica replica) {
    return name + " on " + replica;
  }
}
