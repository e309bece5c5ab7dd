package dev.soloist.testkit;

import static dev.soloist.testkit.Timing.LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.LockMode;
import dev.soloist.Outcome;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.AcquireResult.Busy;
import dev.soloist.spi.AcquireResult.Granted;
import dev.soloist.spi.LockStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** One seeded sequence of operations on one name, applied to the store and to the model. */
final class RandomWalk {
  private static final List<LockMode> ANY_MODE =
      List.of(LockMode.EXCLUSIVE, LockMode.SHARED, LockMode.permits(2), LockMode.permits(3));
  private static final List<Outcome> OUTCOMES =
      List.of(Outcome.SUCCEEDED, Outcome.FAILED, Outcome.LOST);

  private record Actor(int number, Model.Ask ask, Contender contender) {}

  private final Fixture kit;
  private final long seed;
  private final Random random;
  private final String name;
  private final LockMode usualMode;
  private final Model model = new Model();
  private final List<Actor> actors = new ArrayList<>();
  private final List<String> steps = new ArrayList<>();
  private int tick;

  RandomWalk(Fixture kit, long seed) {
    this.kit = kit;
    this.seed = seed;
    this.random = new Random(seed);
    this.name = "walk-" + seed;
    this.usualMode = ANY_MODE.get(Math.floorMod(seed, ANY_MODE.size()));
  }

  void run(int length) {
    try {
      for (int i = 0; i < length; i++) {
        // A kept holder never leaves, so it comes late, or it would make the whole walk "busy".
        step(i > length * 2 / 3);
        model.assertMatches(kit.store(i).inspect(name));
      }
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError(
          "The store left the model with -Dsoloist.testkit.seed="
              + seed
              + " after\n  "
              + String.join("\n  ", steps)
              + "\n"
              + e.getMessage(),
          e);
    }
  }

  private void step(boolean mayKeep) {
    int dice = actors.isEmpty() ? 0 : random.nextInt(100);
    if (dice < 45) {
      newcomerAsks();
    } else if (dice < 80) {
      release(someActor(), mayKeep && random.nextInt(4) == 0);
    } else if (dice < 90) {
      renewOrRepeat(someActor());
    } else {
      administer(dice - 90);
    }
  }

  private void newcomerAsks() {
    tick += random.nextInt(3) / 2;
    int firing = tick - random.nextInt(4) / 3;
    boolean job = random.nextInt(3) > 0;
    LockMode mode = random.nextInt(4) > 0 ? usualMode : pick(ANY_MODE);
    Contender contender = kit.contender(name).mode(mode);
    Model.Ask ask =
        new Model.Ask(
            contender.id,
            mode,
            pick(List.of("a", "a", "b")),
            job ? kit.tick(firing) : null,
            1 + random.nextInt(3));
    if (job) {
      contender.firing(kit.tick(firing)).schedule(ask.schedule()).maxAttempts(ask.maxAttempts());
    }
    boolean waits = random.nextInt(5) == 0;
    Actor actor = new Actor(actors.size(), ask, waits ? contender.waiting() : contender);
    actors.add(actor);
    log(
        actor,
        "asks for "
            + mode
            + (job
                ? ", tick "
                    + firing
                    + " of "
                    + ask.schedule()
                    + ", up to "
                    + ask.maxAttempts()
                    + " attempts"
                : ""));
    AcquireResult answer = contender.ask();
    model.acquire(ask, answer);

    if (answer instanceof Busy busy && busy.queued()) {
      log(actor, "leaves the line");
      assertThat(waits).as("only a waiting request is queued").isTrue();
      assertThat(contender.release()).isFalse();
    } else if (answer instanceof Granted && job && random.nextInt(6) == 0) {
      giveBack(actor);
    }
  }

  private void giveBack(Actor actor) {
    log(actor, "gives back");
    model.giveBack(actor.ask());
    assertThat(actor.contender().giveBack()).isEqualTo(model.release(actor.ask().id(), false));
  }

  private void release(Actor actor, boolean keep) {
    if (!keep && actor.ask().firing() != null && random.nextInt(3) == 0) {
      giveBack(actor);
      return;
    }
    boolean wasLive;
    if (!keep && actor.ask().firing() != null && random.nextBoolean()) {
      Outcome outcome = pick(OUTCOMES);
      log(actor, "ends as " + outcome);
      model.end(actor.ask(), outcome);
      wasLive = actor.contender().finish(outcome);
    } else {
      log(actor, keep ? "releases, and keeps the name" : "releases, without an outcome");
      wasLive = actor.contender().releaseKeeping(keep ? LONG : Duration.ZERO);
    }
    assertThat(wasLive).as("was a live holder").isEqualTo(model.release(actor.ask().id(), keep));
  }

  private void renewOrRepeat(Actor actor) {
    boolean live = model.isLive(actor.ask().id());
    if (live && random.nextBoolean()) {
      log(actor, "asks again");
      model.acquire(actor.ask(), actor.contender().ask());
    } else {
      log(actor, "renews");
      assertThat(actor.contender().renew()).as("renewed").isEqualTo(live);
    }
  }

  private void administer(int dice) {
    LockStore store = kit.store(random.nextInt(2));
    if (dice < 2) {
      steps.add("reset");
      model.reset();
      store.reset(name);
    } else if (dice < 3) {
      steps.add("sweep");
      store.sweep();
    } else {
      boolean pause = dice < 5;
      steps.add(pause ? "pause" : "resume");
      model.setPaused(pause);
      store.setPaused(name, pause);
    }
  }

  private Actor someActor() {
    List<Actor> live = actors.stream().filter(actor -> model.isLive(actor.ask().id())).toList();
    return pick(live.isEmpty() || random.nextInt(4) == 0 ? actors : live);
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private void log(Actor actor, String step) {
    steps.add("#" + actor.number() + " " + step);
  }
}
