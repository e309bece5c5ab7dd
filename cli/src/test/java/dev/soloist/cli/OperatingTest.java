package dev.soloist.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import dev.soloist.jobs.JobRegistration;
import dev.soloist.jobs.JobState;
import dev.soloist.jobs.Schedule;
import dev.soloist.jobs.ScheduledJob;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The command as an operator uses it, with this JVM as the live replica. */
class OperatingTest extends CliFixture {
  private static final ZoneId TOKYO = ZoneId.of("Asia/Tokyo");

  /** The newest firing. The next is half a day away, so only requests run the job. */
  private final ZonedDateTime last =
      ZonedDateTime.now(TOKYO).minusHours(12).truncatedTo(ChronoUnit.MINUTES);

  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<Instant> billed = new CopyOnWriteArrayList<>();
  private final CountDownLatch goOn = new CountDownLatch(1);
  private volatile String failure;
  private volatile boolean slow;

  private JobRegistration schedule() {
    return locker
        .jobs()
        .schedule(
            ScheduledJob.of("billing", Schedule.daily(last.toLocalTime(), TOKYO)),
            threads,
            lease -> {
              if (failure != null) {
                throw new IllegalStateException(failure);
              }
              billed.add(lease.firing().orElseThrow());
              if (slow) {
                goOn.await();
              }
            });
  }

  @AfterEach
  void endRuns() {
    goOn.countDown();
    threads.shutdown();
  }

  private String daysAgo(int days) {
    return last.minusDays(days).toLocalDate().toString();
  }

  private static JsonElement json(Cli.Call call) throws Exception {
    return JsonParser.parseString(call.out());
  }

  @Test
  void aFailureIsSeenExplainedAndRunAgain() throws Exception {
    schedule();
    failure = "the bank\nis \u001b[31mdown\u009b";
    Cli.Call failed =
        cli.run(
            "rerun", "billing", "--firing", daysAgo(0), "--wait", "1m", "--requester", "on-call");
    assertThat(failed.code()).as(failed.err()).isEqualTo(1);
    assertThat(failed.out()).contains("[1/1] " + last.toInstant() + " failed", "the bank is");

    Cli.Call check = cli.run("check");
    assertThat(check.code()).isEqualTo(1);
    assertThat(check.out()).contains("'billing' is failing");
    assertThat(cli.run("jobs").out())
        .containsPattern(
            "billing +failing +daily at \\S+ \\(Asia/Tokyo\\) +"
                + last.plusDays(1).toInstant()
                + " +1 ");
    assertThat(cli.run("history", "billing", "--outcome", "Failed", "--from", "1h ago").out())
        .contains(
            "request of on-call", "IllegalStateException: the bank is \\u001b[31mdown\\u009b");
    Cli.Call asJson = cli.run("history", "billing", "--json");
    assertThat(asJson.out()).doesNotContain("\u001b", "\u009b");
    assertThat(json(asJson).getAsJsonArray().get(0).getAsJsonObject().get("exceptionMessage"))
        .extracting(JsonElement::getAsString)
        .isEqualTo("the bank is \\u001b[31mdown\\u009b");

    failure = null;
    String typed = last.toLocalDate() + " " + last.toLocalTime() + " +09:00";
    assertThat(cli.run("rerun", "billing", "--firing", typed, "--wait", "1m").code()).isZero();
    cli.run("rerun", "billing", "--firing", typed).failed(65, "--force");
    assertThat(billed).containsExactly(last.toInstant());
    assertThat(json(cli.run("check", "--json")).getAsJsonObject().get("ok").getAsBoolean())
        .isTrue();
    assertThat(cli.run("history", "billing", "--outcome", "succeeded").out()).hasLineCount(2);
    assertThat(cli.run("history", "billing", "--to", daysAgo(1)).out()).hasLineCount(1);
  }

  @Test
  void aBackfillListsItsFiringsAndThenShowsItsProgress() throws Exception {
    schedule();
    assertThat(
            cli.run("backfill", "billing", "--from", daysAgo(2), "--to", "now", "--dry-run").out())
        .hasLineCount(4)
        .containsPattern(last.minusDays(2).toInstant() + " +run");
    assertThat(billed).isEmpty();

    Cli.Call run =
        cli.run("backfill", "billing", "--from", daysAgo(2), "--to", daysAgo(1), "--wait", "1m");

    assertThat(run.out()).contains("[1/2]", "[2/2]", "2 firings: 2 succeeded.");
    assertThat(run.code()).isZero();
    assertThat(billed)
        .containsExactly(last.minusDays(2).toInstant(), last.minusDays(1).toInstant());
  }

  @Test
  void aWaitThatRunsOutLeavesTheRequestWhichCanBeCancelled() throws Exception {
    schedule();
    slow = true;
    assertThat(cli.run("trigger", "billing").code()).isZero();
    Cli.eventually().until(() -> billed.size() == 1);

    Cli.Call second = cli.run("trigger", "billing", "--wait", "1s", "--json");

    assertThat(second.code()).isEqualTo(124);
    String id = json(second).getAsJsonObject().get("id").getAsString();
    assertThat(cli.run("cancel", "billing", id).out()).startsWith("Cancelled.");
    assertThat(cli.run("requests", "billing").out())
        .containsPattern(id + " +trigger .* cancelled")
        .containsPattern("trigger .* running");
  }

  @Test
  void whatCannotBeDoneIsSaidInOneLine() throws Exception {
    assertThat(cli.run("check").code()).as("a store without jobs").isEqualTo(1);
    JobRegistration job = schedule();
    cli.run("trigger", "biling").failed(64, "'billing'");
    cli.run("rerun", "billing", "--firing", daysAgo(1) + " 02:00").failed(64, "ambiguous");
    cli.run("rerun", "billing", "--firing", daysAgo(1), "02:00").failed(64, "in quotes");
    cli.run("forget", "billing").failed(65, "still declares");
    job.close();
    Cli.eventually()
        .until(() -> locker.admin().job("billing").schedules().get(0).replicas().isEmpty());
    cli.run("trigger", "billing").failed(65, "No live replica");
    assertThat(cli.run("forget", "billing").out()).startsWith("Retired");
    assertThat(locker.admin().job("billing").state()).isEqualTo(JobState.RETIRED);
  }
}
