package dev.soloist.jobs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.soloist.LockAdmin;
import dev.soloist.LockEvent;
import dev.soloist.LockStoreException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** A store that has no records, one that refuses them, and an outage that looks like either. */
class MissingRecordsTest extends Replicas {
  private static final Schedule EACH_SECOND = Schedule.fixedRate(Duration.ofSeconds(1));
  private static final Set<String> RECORD_CALLS = Set.of("read", "write", "scan", "delete");

  private static void refuseRecords(Node node) {
    node.link.refuse(RECORD_CALLS, "permission denied");
  }

  @Test
  void withoutRecordsJobsRunAndMissesAreStillToldOf() {
    Link link = new Link();
    link.hasRecords = false;
    Node node = new Node("a", Duration.ZERO, link).schedule(EACH_MINUTE, PLAIN);
    until("1m30s");
    assertThat(warnings)
        .singleElement()
        .asString()
        .contains("without history", "offers no records");
    link.cut();
    until("3m10s");
    link.heal();
    until("4m10s");
    assertThat(firings()).containsExactly(at("1m"), at("3m"), at("4m"));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> node.schedule(HOURLY, ALL))
        .withMessageContaining("needs records");
    assertThat(finalEvents(LockEvent.Type.MISSED)).hasSize(1);
  }

  @Test
  void aStoreThatHasJustComeUpIsNotTakenForOneWithoutRecords() {
    Node node = start("a");
    node.link.script =
        (method, call) -> {
          if (method.equals("scan")) {
            node.link.heal();
            throw LockStoreException.refused("connection refused", null);
          }
          return call.get();
        };
    node.schedule(EACH_MINUTE, ALL);
    until("1m1s");
    assertThat(runs).hasSize(1);
    assertThat(warnings).isEmpty();
  }

  @Test
  void aRefusalBetweenUnansweredPingsDoesNotStopStartUp() {
    Node node = start("a");
    AtomicBoolean justRefused = new AtomicBoolean();
    node.link.script =
        (method, call) -> {
          boolean ofRecords = RECORD_CALLS.contains(method);
          if (justRefused.getAndSet(ofRecords) || ofRecords) {
            throw LockStoreException.refused("no reply came", null);
          }
          return call.get();
        };
    node.schedule(EACH_MINUTE, ALL);
    node.link.heal();
    until("1m1s");
    assertThat(attempts()).hasSize(1);
    assertThat(warnings).noneMatch(line -> line.contains("without history"));
  }

  @Test
  void refusalsThatEndLoseNoHistoryAndNoRetry() {
    Node node = start("a");
    node.link.cut();
    node.schedule(ScheduledJob.of("report", EACH_SECOND, PLAIN), lease -> {});
    node.schedule(
        ScheduledJob.of("billing", EACH_MINUTE, PLAIN.withRetries(1)),
        lease -> {
          if (lease.attempt() == 1) {
            throw new IllegalStateException("the bank is down");
          }
        });
    until("50s");
    refuseRecords(node);
    until("1m10s");
    node.link.heal();
    until("1m59s");
    assertThat(warnings).anyMatch(line -> line.contains("without history"));
    assertThat(admin.history("report").filter(HistoryEntry.Attempt.class::isInstance))
        .hasSize((int) runs.stream().filter(run -> run.job().equals("report")).count());
    assertThat(attempts())
        .extracting(HistoryEntry.Attempt::origin)
        .containsExactly(HistoryEntry.Origin.SCHEDULE, HistoryEntry.Origin.RETRY);
  }

  @Test
  void refusalsThatLastCostOneWarningAndFewCalls() {
    Node node = start("a");
    refuseRecords(node);
    node.schedule(EACH_SECOND, PLAIN);
    until("2m");
    node.link.calls.clear();
    until("30m");
    assertThat(runs).hasSize(1800);
    assertThat(node.link.calls.stream().filter(RECORD_CALLS::contains)).hasSizeBetween(2, 2 * 57);
    node.stop();
    assertThat(warnings).singleElement().asString().contains("without history", "permission");
  }

  @Test
  void whileRecordsAreRefusedMissesAreStillToldOf() {
    Node node = start("a");
    refuseRecords(node);
    node.schedule(EACH_MINUTE, PLAIN);
    until("1m30s");
    node.link.cut();
    until("3m10s");
    refuseRecords(node);
    until("3m30s");
    assertThat(warnings).anyMatch(line -> line.contains("missed"));
  }

  @Test
  void anOperatorWhoMayNotWriteRecordsStillReadsThem() {
    start("a").schedule(EACH_MINUTE, PLAIN);
    until("1m10s");
    Node operator = start("operator");
    operator.link.refuse(Set.of("write"), "permission denied");
    LockAdmin readOnly = operator.locker.admin();
    assertThatExceptionOfType(LockStoreException.class)
        .isThrownBy(
            () -> readOnly.trigger("billing", RequestOptions.defaults().withRequester("on-call")));
    assertThat(readOnly.replicas()).hasSize(1);
    assertThat(readOnly.history("billing")).hasSize(1);
    assertThat(warnings).isEmpty();
  }

  @Test
  void aReplicaThatStopsSoonAfterARefusalLeavesNoChangeWaiting() {
    Node node = start("a");
    refuseRecords(node);
    node.schedule(EACH_SECOND, PLAIN);
    until("5s");
    node.stop();
    assertThat(warnings).singleElement().asString().contains("without history");
  }
}
