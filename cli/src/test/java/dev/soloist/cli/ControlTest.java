package dev.soloist.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.soloist.Firing;
import dev.soloist.JobOptions;
import dev.soloist.JobResult;
import dev.soloist.JobRun;
import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.SkipReason;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class ControlTest extends CliFixture {
  private static final Instant TICK = Instant.parse("2020-02-02T02:00:00Z");

  @Test
  void locksShowsHolderAgeAndTokenInAlignedColumns() throws Exception {
    Lease plain = locker.acquire("a");
    Lease odd = locker.acquire("a \"long\" @|red name|@", LockOptions.defaults().withPermits(3));

    List<String> lines = cli.run("locks").out().lines().toList();

    assertThat(lines).hasSize(3);
    int token = lines.get(0).indexOf("TOKEN");
    assertThat(lines.get(1).substring(token)).isEqualTo("" + plain.token());
    assertThat(lines.get(2).substring(token)).isEqualTo("" + odd.token());
    assertThat(lines.get(2))
        .startsWith(odd.name())
        .contains("permits:3", "pid " + ProcessHandle.current().pid());

    JsonObject json = only(cli.run("locks", "--json", odd.name(), "unused").out());
    assertThat(json.get("name").getAsString()).isEqualTo(odd.name());
    assertThat(json.getAsJsonArray("holders").get(0).getAsJsonObject().get("token").getAsLong())
        .isEqualTo(odd.token());
  }

  @Test
  void jobsShowsTheLastRunAndThePause() throws Exception {
    locker.jobs().run("billing", Firing.at(TICK), lease -> {});
    JobRun running = locker.jobs().begin("export", Firing.at(TICK), JobOptions.defaults());
    locker.admin().pause("billing");

    assertThat(cli.run("jobs").out().lines().skip(1))
        .satisfiesExactly(
            line ->
                assertThat(line)
                    .matches("billing +paused +default +- +- +" + TICK + " +\\S+s +succeeded .*"),
            line ->
                assertThat(line)
                    .matches("export +running +default +- +- +" + TICK + " +\\S+s +running .*"));
    JsonObject json = only(cli.run("jobs", "billing", "--json").out());
    assertThat(json.get("paused").getAsBoolean()).isTrue();
    assertThat(json.getAsJsonArray("runs").get(0).getAsJsonObject().get("firing").getAsString())
        .isEqualTo(TICK.toString());
    running.finish(null);
  }

  @Test
  void pauseResumeAndResetChangeWhatRuns() throws Exception {
    assertThat(cli.run("pause", "billing").out()).contains("Paused", "No job of that name");
    assertThat(fire().skipReason()).contains(SkipReason.PAUSED);

    assertThat(cli.run("resume", "billing").out()).startsWith("Resumed");
    assertThat(fire().ran()).isTrue();
    assertThat(fire().ran()).isFalse();

    assertThat(cli.run("reset", "billing").out()).startsWith("Reset");
    assertThat(fire().ran()).isTrue();
  }

  @Test
  void releaseIsALossForTheHolder() throws Exception {
    Lease lease = locker.acquire("stuck", LockOptions.defaults().withLease(Duration.ofSeconds(9)));

    assertThat(cli.run("release", "stuck").out()).contains("1 holder");

    assertThat(locker.admin().inspect("stuck").holders()).isEmpty();
    Cli.eventually().until(lease::isLost);
  }

  @Test
  void sweepCountsTheMarkerOfADeadProcess() throws Exception {
    Cli.Call holder = cli.hold("etl");
    holder.signal("KILL");
    holder.finished();

    assertThat(cli.run("sweep").out()).isEqualTo("Removed 1 record.\n");
  }

  private JobResult fire() {
    return locker.jobs().run("billing", Firing.at(TICK), lease -> {});
  }

  private static JsonObject only(String array) {
    assertThat(JsonParser.parseString(array).getAsJsonArray()).hasSize(1);
    return JsonParser.parseString(array).getAsJsonArray().get(0).getAsJsonObject();
  }
}
