package dev.soloist.internal.registry;

import dev.soloist.jobs.JobRequest;
import dev.soloist.jobs.JobRequest.Kind;
import dev.soloist.jobs.JobRequest.State;
import dev.soloist.jobs.JobRequest.StepState;
import dev.soloist.jobs.RequestOptions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An operator's request in a job's record. */
public final class StoredRequest {
  static final String KIND = "request";

  /** The most firings that one backfill may have. */
  public static final int MAX_FIRINGS = 1000;

  /** How long a request may go without progress before it expires. */
  public static final Duration PATIENCE = Duration.ofMinutes(10);

  /** A reader calls a request expired only when no replica, by its own clock, still takes it. */
  private static final Duration READERS_MARGIN = Duration.ofSeconds(15);

  private static final String EXPIRY =
      "No replica took it for 10 minutes. The job was paused, or no scheduler was running it.";

  /** The milliseconds since the step before, the state's letter, and the attempt. */
  private static final Pattern STEP = Pattern.compile("(\\d{1,18})([a-z])(\\d{1,9})");

  private static final Map<StepState, String> LETTERS =
      Map.of(
          StepState.WAITING, "w",
          StepState.RUNNING, "r",
          StepState.SUCCEEDED, "s",
          StepState.FAILED, "f",
          StepState.ALREADY_SUCCEEDED, "a",
          StepState.NOT_ON_RECORD, "n",
          StepState.STILL_SCHEDULED, "c");

  final Block block;

  /** One firing, with the number that its attempt gets. */
  public record Step(Instant firing, StepState state, int attempt) implements JobRequest.Step {
    public Step in(StepState next) {
      return new Step(firing, next, attempt);
    }
  }

  private record View(
      String id,
      Kind kind,
      String schedule,
      Instant from,
      Instant to,
      boolean isDryRun,
      String requester,
      Instant requestedAt,
      State state,
      Optional<String> reason,
      List<JobRequest.Step> steps)
      implements JobRequest {}

  StoredRequest(Block block) {
    this.block = block;
  }

  static StoredRequest of(
      String id,
      Kind kind,
      String schedule,
      Instant from,
      Instant to,
      RequestOptions options,
      Instant now) {
    return new StoredRequest(
        new Block(KIND, id)
            .set("kind", kind)
            .set("schedule-id", schedule)
            .set("from", from)
            .set("to", to)
            .set("force", options.isForced() ? true : null)
            .set("dry-run", options.isDryRun() ? true : null)
            .set("requester", options.requester().orElseThrow())
            .set("requested-at", now)
            .set("moved-at", now));
  }

  public String id() {
    return block.text(KIND);
  }

  /** A kind of a later release is left to that release's replicas. */
  boolean isOfKnownKind() {
    return Block.word(kind()).equals(block.text("kind"));
  }

  public Kind kind() {
    return block.choice("kind", Kind.BACKFILL);
  }

  public String schedule() {
    return block.text("schedule-id");
  }

  public Instant from() {
    return block.instant("from");
  }

  public Instant to() {
    return block.instant("to");
  }

  public boolean isForced() {
    return block.find("force").isPresent();
  }

  boolean isDryRun() {
    return block.find("dry-run").isPresent();
  }

  public String requester() {
    return block.text("requester");
  }

  /** Returns when it last made progress, was seen to wait for a busy job, or ended. */
  public Instant movedAt() {
    return block.instant("moved-at");
  }

  public void move(Instant now) {
    block.set("moved-at", now);
  }

  public boolean isOpen() {
    return block.find("ended").isEmpty();
  }

  /** Returns the holder id of the run that has one of its steps. */
  public Optional<String> taker() {
    return block.find("taker");
  }

  public List<Step> steps() {
    List<Step> steps = new ArrayList<>();
    Instant firing = from();
    for (String word : block.words("steps", UnaryOperator.identity())) {
      Matcher parts = STEP.matcher(word);
      if (!parts.matches()) {
        throw new IllegalArgumentException("steps cannot be read");
      }
      firing = firing.plusMillis(Long.parseLong(parts.group(1)));
      steps.add(new Step(firing, stateOf(parts.group(2)), Integer.parseInt(parts.group(3))));
    }
    return steps;
  }

  private static StepState stateOf(String letter) {
    return LETTERS.keySet().stream()
        .filter(state -> letter.equals(LETTERS.get(state)))
        .findAny()
        .orElse(StepState.NOT_ON_RECORD);
  }

  public Optional<Step> first(StepState state) {
    return steps().stream().filter(step -> step.state() == state).findFirst();
  }

  /** Stores the steps, and ends the request if they leave nothing to do. */
  public void setSteps(List<Step> steps, Instant now) {
    List<String> words = new ArrayList<>();
    Instant previous = from();
    for (Step step : steps) {
      long millis = Duration.between(previous, step.firing()).toMillis();
      words.add(millis + LETTERS.get(step.state()) + step.attempt());
      previous = step.firing();
    }
    block.setWords("steps", words);
    List<StepState> states = steps.stream().map(Step::state).toList();
    if (isDryRun()) {
      end(State.SUCCEEDED, null, now);
    } else if (kind() == Kind.RERUN && states.get(0).isLeftOut()) {
      end(State.REFUSED, PastFirings.whyLeftOut(steps.get(0)), now);
    } else if (!states.contains(StepState.WAITING) && !states.contains(StepState.RUNNING)) {
      end(states.contains(StepState.FAILED) ? State.FAILED : State.SUCCEEDED, null, now);
    }
  }

  /**
   * Moves a step on.
   *
   * @param taker the holder id that has the step from now on, if any
   */
  public void change(Step step, StepState next, @Nullable String taker, Instant now) {
    if (step.state() == StepState.RUNNING || next == StepState.RUNNING) {
      block.set("taker", taker);
      move(now);
    }
    setSteps(steps().stream().map(each -> each.equals(step) ? step.in(next) : each).toList(), now);
  }

  /** Corrects a step that was taken for crashed, since its replica has reported a success. */
  public void succeedAfterAll(Step step, Instant now) {
    Step failed = step.in(StepState.FAILED);
    if (!steps().contains(failed)) {
      return;
    }
    if (!isOpen() && block.choice("ended", State.REFUSED) == State.FAILED) {
      block.set("ended", null);
    }
    if (block.find("reason").equals(Optional.of(unknownEndOf(step)))) {
      block.set("reason", null);
    }
    change(failed, StepState.SUCCEEDED, null, now);
  }

  /** Ends it, unless it has ended. A step that is running goes on. */
  public void end(State state, @Nullable String reason, Instant now) {
    if (isOpen()) {
      block.set("ended", state).set("moved-at", now);
      if (reason != null) {
        block.set("reason", reason);
      }
    }
  }

  public void noteUnknownEnd(Step step) {
    block.set("reason", unknownEndOf(step));
  }

  private static String unknownEndOf(Step step) {
    return "It is not known whether " + step.firing() + " ran, or how it ended.";
  }

  public boolean isExpiredAt(Instant now) {
    return isOpen() && taker().isEmpty() && now.isAfter(movedAt().plus(PATIENCE));
  }

  public void expire(Instant now) {
    end(State.EXPIRED, EXPIRY, now);
  }

  JobRequest view(Instant now) {
    List<Step> steps = steps();
    boolean expired = isExpiredAt(now.minus(READERS_MARGIN));
    boolean started =
        steps.stream()
            .anyMatch(step -> step.state() != StepState.WAITING && !step.state().isLeftOut());
    State open = expired ? State.EXPIRED : started ? State.RUNNING : State.WAITING;
    return new View(
        id(),
        kind(),
        schedule(),
        from(),
        to(),
        isDryRun(),
        requester(),
        block.instant("requested-at"),
        isOpen() ? open : block.choice("ended", State.REFUSED),
        expired ? Optional.of(EXPIRY) : block.find("reason"),
        List.copyOf(steps));
  }
}
