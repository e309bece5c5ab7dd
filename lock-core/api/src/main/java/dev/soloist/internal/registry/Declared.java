package dev.soloist.internal.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.soloist.internal.options.JobSettings;
import dev.soloist.jobs.Schedule;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Function;

/** One schedule in a job's record, with the replicas that declare it. */
public final class Declared {
  static final String KIND = "schedule";
  private static final String OPTION = "option.";

  final Block block;

  /** A replica, and when it made its declaration. */
  record Declarer(String id, Instant at) {
    static Declarer parse(String word) {
      int mark = word.indexOf('@');
      return new Declarer(
          word.substring(0, Math.max(0, mark)), Instant.parse(word.substring(mark + 1)));
    }

    @Override
    public String toString() {
      return id + "@" + at;
    }
  }

  Declared(Block block) {
    this.block = block;
  }

  static Declared of(Schedule schedule, Instant since) {
    return new Declared(
        new Block(KIND, schedule.id())
            .set("description", schedule.description())
            .set("zone", schedule.zone().orElse(null))
            .set("delay", schedule.delay().orElse(null))
            .set("since", since));
  }

  /** Reads every field, so that damage shows at once. */
  void check() {
    var unused =
        List.of(description(), delay(), declaredAt(), floor(), upcoming(), lag(), declarers());
    var unusedToo = startWithin();
  }

  int size() {
    return block.toString().getBytes(UTF_8).length;
  }

  boolean is(Schedule schedule) {
    return id().equals(schedule.id())
        && description().equals(schedule.description())
        && zone().equals(schedule.zone().map(ZoneId::getId));
  }

  String id() {
    return block.text(KIND);
  }

  String description() {
    return block.text("description");
  }

  Optional<String> zone() {
    return block.find("zone");
  }

  Optional<Duration> delay() {
    return block.find("delay", Duration::parse);
  }

  public Instant since() {
    return block.instant("since");
  }

  public Instant declaredAt() {
    return block.instant("declared-at");
  }

  /** Returns the newest firing that was recorded as missed, or else the registration. */
  public Instant missedThrough() {
    return atLeastSince("missed-through");
  }

  /**
   * Returns the time up to which no firing is owed. It counts recorded runs too, so that a store
   * that loses its claims, or a reset, does not have the whole window run again.
   */
  public Instant floor() {
    return Collections.max(List.of(missedThrough(), ranThrough()));
  }

  /** Returns the newest firing whose end was recorded, or else the registration. */
  public Instant ranThrough() {
    return atLeastSince("ran-through");
  }

  private Instant atLeastSince(String key) {
    return block.find(key, Instant::parse).filter(since()::isBefore).orElse(since());
  }

  public void noteMissed(Instant firing) {
    raise("missed-through", firing);
  }

  public void noteRun(Instant firing) {
    raise("ran-through", firing);
  }

  private void raise(String key, Instant time) {
    if (time.isAfter(atLeastSince(key))) {
      block.set(key, time);
    }
  }

  /** Returns some firings after the newest claim, for readers that do not have the schedule. */
  public List<Instant> upcoming() {
    return block.words("upcoming", Instant::parse);
  }

  /** Returns how long after its nominal time a firing is due. */
  Duration lag() {
    return block.find("lag", Duration::parse).orElse(Duration.ZERO);
  }

  public void setUpcoming(List<Instant> firings, Duration lag) {
    block.setWords("upcoming", firings).set("lag", lag.isZero() ? null : lag);
  }

  Duration startWithin() {
    return block
        .find(OPTION + "startWithin", Duration::parse)
        .orElse(JobSettings.NONE.startWithin());
  }

  Map<String, String> options() {
    Map<String, String> options = new LinkedHashMap<>();
    block
        .fields()
        .forEach(
            (key, value) -> {
              if (key.startsWith(OPTION)) {
                options.put(key.substring(OPTION.length()), value);
              }
            });
    return Collections.unmodifiableMap(options);
  }

  void setOptions(JobSettings settings) {
    options().keySet().forEach(name -> block.set(OPTION + name, null));
    settings.asMap().forEach((name, value) -> block.set(OPTION + name, value));
  }

  List<Declarer> declarers() {
    return block.words("replicas", Declarer::parse);
  }

  boolean isDeclaredBy(BiPredicate<String, Instant> replica) {
    return declarers().stream().anyMatch(each -> replica.test(each.id(), each.at()));
  }

  void changeDeclarers(Function<List<Declarer>, List<Declarer>> change) {
    block.setWords("replicas", change.apply(declarers()));
  }

  /** Returns whether another schedule has been declared under this id since. */
  boolean isSuperseded() {
    return block.find("superseded").isPresent();
  }

  @Override
  public String toString() {
    return description() + zone().map(zone -> " (" + zone + ")").orElse("");
  }
}
