package dev.soloist.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Holder;
import dev.soloist.LockAdmin;
import dev.soloist.LockStatus;
import dev.soloist.RunRecord;
import dev.soloist.spi.AcquireResult.AlreadyClaimed;
import dev.soloist.spi.AcquireResult.Busy;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** Names stay text, and namespaces stay apart. */
interface NameTests {

  /** Names that a path, key, pattern, query or script could misread, or take for one another. */
  private static List<String> awkwardNames() {
    return List.of(
        "job",
        "Job",
        "JOB",
        " job",
        "job ",
        " ",
        "job.lock",
        "job/",
        "job/a",
        "/job",
        "job:a",
        "job%2Fa",
        "job\\a",
        ".",
        "..",
        "../job",
        "CON",
        "-rf",
        "~",
        "{job}",
        "{}",
        "}a{",
        "*",
        "jo?",
        "[a-z]ob",
        "%",
        "j_b",
        "it's",
        "\"job\"",
        "'; select 1; --",
        "$1 ${job} `job`",
        "a=b&c,d|e#f",
        "null",
        "1",
        "1.0",
        "1e3",
        "caf\u00e9",
        "cafe\u0301",
        "锁",
        "🔒",
        "a\u2028b",
        "x".repeat(512),
        "x".repeat(511) + "y",
        "🔒".repeat(128),
        "/".repeat(512));
  }

  @Test
  default void awkwardNamesAreDistinctLocks(Fixture kit) {
    List<Contender> holders =
        awkwardNames().stream().map(name -> kit.contender(name).take()).toList();
    LockAdmin admin = kit.locker().admin();
    assertThat(admin.locks().map(LockStatus::name))
        .containsExactlyInAnyOrderElementsOf(awkwardNames());

    for (int i = 0; i < holders.size(); i++) {
      String name = awkwardNames().get(i);
      Contender holder = holders.get(i);
      kit.contender(name).expect(Busy.class);
      assertThat(kit.holders(name)).as(name).extracting(Holder::id).containsExactly(holder.id);
      assertThat(holder.renew()).as(name).isTrue();
      assertThat(holder.release()).as(name).isTrue();
    }
    assertThat(admin.locks()).isEmpty();
  }

  @Test
  default void awkwardNamesAreDistinctJobsAndSchedules(Fixture kit) {
    for (String name : awkwardNames()) {
      kit.contender(name).firing(kit.tick(1)).take().succeed();
      kit.contender("many schedules").firing(kit.tick(1)).schedule(name).take().succeed();
    }
    for (String name : awkwardNames()) {
      kit.contender(name).firing(kit.tick(1)).expect(AlreadyClaimed.class);
      kit.contender("many schedules")
          .firing(kit.tick(1))
          .schedule(name)
          .expect(AlreadyClaimed.class);
    }
    assertThat(kit.store().inspect("many schedules").runs())
        .extracting(RunRecord::schedule)
        .containsExactlyInAnyOrderElementsOf(awkwardNames());
    assertThat(kit.locker().admin().jobs().map(LockStatus::name))
        .containsAll(awkwardNames())
        .hasSize(awkwardNames().size() + 1);
  }

  @Test
  default void namespacesShareNothing(Fixture kit) {
    Contender holder = kit.contender("job").firing(kit.tick(1)).take();
    kit.contender("only here").take();
    kit.store().setPaused("job", true);

    List<UnaryOperator<String>> lookalikes =
        List.of(
            own -> own + "-x",
            own -> own.substring(0, own.length() - 1),
            own -> own.replace('-', '_'),
            own -> own.toUpperCase(Locale.ROOT));
    for (UnaryOperator<String> lookalike : lookalikes) {
      Fixture other = kit.neighbour(lookalike);
      LockAdmin admin = other.locker().admin();
      assertThat(admin.locks()).isEmpty();
      assertThat(admin.jobs()).isEmpty();
      other.contender("job").firing(kit.tick(1)).take().succeed();
      admin.resume("job");
      admin.reset("job");
      admin.sweep();
    }

    assertThat(holder.renew()).isTrue();
    assertThat(kit.lastRun("job").holderId()).isEqualTo(holder.id);
    assertThat(kit.store().inspect("job").paused()).isTrue();
  }
}
