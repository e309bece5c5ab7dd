package dev.soloist;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

/** The ways in which an adapter ends a run. */
class JobRunTest extends TwoReplicas {
  private static final Firing TICK = Firing.at(MIDNIGHT);

  private final JobRun run = here.jobs().begin("job", TICK, JobOptions.defaults());

  @Test
  void aRunWhoseBodyIsSkippedIsReportedAsSkippedAndStaysUnclaimed() {
    JobResult result =
        run.execute(lease -> JobRun.current().orElseThrow().skip("another library has the lock"));
    assertThat(result.skipReason()).contains(SkipReason.BUSY);
    assertThat(store.inspect("job").runs()).isEmpty();
    awaitEvents(LockEvent.Type.ACQUIRED, LockEvent.Type.SKIPPED, LockEvent.Type.RELEASED);
    assertThat(events.get(2).result()).isEmpty();
    assertThat(JobRun.current()).isEmpty();
  }

  @Test
  void aRunThatIsCutOffStaysUnfinishedEvenIfItReturns() {
    assertThat(run.execute(lease -> run.cutOff()).outcome()).contains(Outcome.UNFINISHED);
    assertThat(store.inspect("job").lastRun().map(RunRecord::outcome)).contains(Outcome.UNFINISHED);
    assertThat(isFree("job")).isTrue();
  }

  @Test
  void startRefusesALostLeaseAndGivesTheClaimBack() {
    clock.jump(seconds(29).plusMillis(900));
    assertThatThrownBy(run::start).isInstanceOf(LockLostException.class);
    assertThat(there.jobs().run("job", TICK, lease -> {}).ran()).isTrue();
  }

  @Test
  void aProbeFailsWhereAPingDoesNotAndSendsNoEvent() {
    here.admin().probe();
    link.refuse("acquire");
    assertThat(here.admin().ping()).isPresent();
    assertThatThrownBy(() -> here.admin().probe()).isInstanceOf(LockStoreException.class);
    run.finish(null);
    awaitEvents(LockEvent.Type.ACQUIRED, LockEvent.Type.RELEASED);
    assertThat(here.admin().locks()).isEmpty();
  }
}
