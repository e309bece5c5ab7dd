package dev.soloist.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.soloist.LockMode;
import dev.soloist.LockStatus;
import dev.soloist.Outcome;
import dev.soloist.Owner;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.Claim;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.Release;
import dev.soloist.spi.RenewResult;
import dev.soloist.spi.Renewal;
import dev.soloist.spi.Settings;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Calls the functions of {@code schema.sql} on a link, and installs them if they are missing. The
 * {@code session} parameter is the key of an advisory store's session, or null for leases.
 */
final class Steps {
  private static final int PAGE_SIZE = 200;
  private static final int SWEEP_SIZE = 5_000;

  private final Config config;
  private final Installer installer;
  private final String timeout;
  private final String acquire;
  private final String claim;
  private final String renew;
  private final String release;
  private final String batch;

  Steps(Config config) {
    this.config = config;
    this.installer = new Installer(config, "schema.sql", "the table or its functions do not exist");
    this.timeout = Long.toString(config.lockWaitMillis());
    this.acquire = selectAcquire(16);
    this.claim = selectAcquire(21);
    this.renew = select("renew", 7);
    this.release = select("release", 10);
    this.batch = config.schema().sql("batch.sql");
  }

  private String select(String function, int arguments) {
    return config
        .schema()
        .rename("select soloist.locks_v1_" + function + "(?" + ",?".repeat(arguments - 1) + ")");
  }

  private String selectAcquire(int arguments) {
    return config.schema().sql("acquire.sql").formatted(", ?".repeat(arguments - 1));
  }

  /** Returns the name's advisory key, as {@code locks_v1_key} does. */
  private long key(String name) {
    byte[] text = (config.schema() + "/" + config.namespace() + "/" + name).getBytes(UTF_8);
    try {
      return ByteBuffer.wrap(MessageDigest.getInstance("SHA-256").digest(text)).getLong();
    } catch (NoSuchAlgorithmException e) {
      throw new LinkageError("Every JVM has SHA-256", e);
    }
  }

  /** Asks for the lock; {@code lockKey} says whether the session is to lock the name's key too. */
  AcquireResult acquire(
      Link link, @Nullable Long session, AcquireRequest request, boolean lockKey, Duration validFor)
      throws SQLException {
    List<@Nullable Object> arguments = arguments(request, lockKey);
    arguments.addAll(0, Arrays.asList(timeout, session));
    arguments.add(false);
    String sql = request.claim() == null ? acquire : claim;
    return acquired(callCaughtUp(link, session, sql, arguments.toArray()).get(0), validFor);
  }

  static AcquireResult acquired(String reply, Duration validFor) throws SQLException {
    return read(() -> Replies.acquired(reply, validFor));
  }

  /** Returns the arguments of {@code locks_v1_acquire}, from the name's key on. */
  List<@Nullable Object> arguments(AcquireRequest request, boolean lockKey) {
    Owner owner = request.owner();
    List<@Nullable Object> arguments = new ArrayList<>(22);
    Collections.addAll(
        arguments, key(request.name()), config.namespace(), request.name(), request.holderId());
    Collections.addAll(arguments, request.mode().toString(), request.mode().limit());
    Collections.addAll(arguments, owner.host(), owner.pid(), owner.node(), owner.traceId());
    Collections.addAll(arguments, request.timeToLive().toMillis(), request.minHold().toMillis());
    Collections.addAll(
        arguments, request.waiting() ? LockStore.WAITER_PATIENCE.toMillis() : null, lockKey);
    Claim job = request.claim();
    if (job != null) {
      Instant firing = job.firing();
      Collections.addAll(arguments, job.schedule(), firing == null ? null : firing.toEpochMilli());
      Collections.addAll(
          arguments, job.delay().toMillis(), job.maxAhead().toMillis(), job.maxAttempts());
    }
    return arguments;
  }

  /** Makes the calls, given as their arguments, and returns the replies of {@code batch.sql}. */
  List<String> batch(
      Link link, @Nullable Long session, boolean firstWaits, List<List<@Nullable Object>> calls)
      throws SQLException {
    String[] arrays = new String[calls.size()];
    Arrays.setAll(arrays, i -> arrayText(calls.get(i)));
    String wait = Long.toString(config.batchLockWaitMillis());
    return callCaughtUp(link, session, batch, wait, session, firstWaits, arrays, false);
  }

  private static String arrayText(List<@Nullable Object> values) {
    StringBuilder array = new StringBuilder(256);
    for (Object value : values) {
      array.append(array.isEmpty() ? '{' : ',');
      if (value instanceof String text) {
        array.append('"').append(text.replace("\\", "\\\\").replace("\"", "\\\"")).append('"');
      } else {
        array.append(value);
      }
    }
    return array.append('}').toString();
  }

  /**
   * Runs a query that returns no row until its backend has run {@code catch-up.sql}. In that case
   * it runs that script and repeats the query, with the last argument set to true.
   */
  private List<String> callCaughtUp(
      Link link, @Nullable Long session, String sql, @Nullable Object... arguments)
      throws SQLException {
    List<String> replies = rows(link, sql, arguments);
    if (!replies.isEmpty()) {
      return replies;
    }
    call(link, config.schema().sql("catch-up.sql"), timeout, session);
    // A pooler may pick yet another backend, but the sequence is the same for all.
    arguments[arguments.length - 1] = true;
    return rows(link, sql, arguments);
  }

  RenewResult renew(
      Link link, @Nullable Long session, List<Renewal> batch, Function<Renewal, Duration> validity)
      throws SQLException {
    String marks =
        call(
            link,
            renew,
            timeout,
            session,
            config.namespace(),
            batch.stream().map(Renewal::name).toArray(String[]::new),
            batch.stream().map(Renewal::holderId).toArray(String[]::new),
            batch.stream().mapToLong(r -> r.timeToLive().toMillis()).toArray(),
            batch.stream().mapToLong(r -> r.minHold().toMillis()).toArray());
    Map<String, Duration> validFor = new HashMap<>();
    Set<String> gone = new HashSet<>();
    for (int i = 0; i < batch.size(); i++) {
      Renewal renewal = batch.get(i);
      if (marks.charAt(i) == '+') {
        validFor.put(renewal.holderId(), validity.apply(renewal));
      } else if (marks.charAt(i) == '-') {
        gone.add(renewal.holderId());
      }
    }
    // One damaged record must not cost the rest of the batch their leases.
    if (validFor.isEmpty() && gone.isEmpty() && marks.contains("!")) {
      String name = Settings.quote(batch.get(marks.indexOf('!')).name());
      throw new SQLException(
          "a record of " + name + " is damaged, or has an unknown format version",
          Errors.UNREADABLE);
    }
    return new RenewResult(validFor, gone);
  }

  /** Releases; {@code locked} is the mode in which the session has locked the name's key. */
  boolean release(Link link, @Nullable Long session, Release request, @Nullable LockMode locked)
      throws SQLException {
    List<@Nullable Object> arguments = new ArrayList<>(Arrays.asList(timeout, session));
    arguments.addAll(arguments(request, locked));
    return Boolean.parseBoolean(call(link, release, arguments.toArray()));
  }

  /** Returns whether a release with this reply must be followed by {@link #confirmEnd}. */
  static boolean needsConfirming(Release request, boolean wasLive) {
    return !wasLive && request.schedule() != null;
  }

  /** Waits for a synchronous standby to have the end of a run; see {@code confirm-end.sql}. */
  void confirmEnd(Link link, @Nullable Long session, Release request) throws SQLException {
    List<@Nullable Object> arguments = new ArrayList<>(Arrays.asList(timeout, session));
    arguments.addAll(arguments(request, null));
    Collections.addAll(arguments, request.holderId(), request.holderId());
    callAll(link, "confirm-end.sql", arguments.toArray());
  }

  /** Returns the arguments of {@code locks_v1_release}, from the name's key on. */
  List<@Nullable Object> arguments(Release request, @Nullable LockMode locked) {
    Outcome outcome = request.outcome();
    return Arrays.asList(
        key(request.name()),
        config.namespace(),
        request.name(),
        request.holderId(),
        request.keepFor().toMillis(),
        request.schedule(),
        outcome == null ? null : outcome.name().toLowerCase(Locale.ROOT),
        locked == null ? null : locked.toString());
  }

  LockStatus inspect(Link link, String name) throws SQLException {
    String reply = call(link, select("inspect", 3), timeout, config.namespace(), name);
    return read(() -> Replies.statuses(reply).get(0));
  }

  LockStore.Page list(Link link, String after) throws SQLException {
    String reply = call(link, select("list", 4), timeout, config.namespace(), after, PAGE_SIZE);
    List<LockStatus> page = read(() -> Replies.statuses(reply));
    return new LockStore.Page(
        page, page.size() < PAGE_SIZE ? null : page.get(PAGE_SIZE - 1).name());
  }

  /** Does {@code pause}, {@code resume} or {@code reset}. */
  int administer(Link link, String name, String action) throws SQLException {
    return Integer.parseInt(
        call(link, select("administer", 5), timeout, key(name), config.namespace(), name, action));
  }

  int evict(Link link, String name) throws SQLException {
    String space = config.namespace();
    long key = key(name);
    String patience = Long.toString(config.serverMillis());
    Object[] arguments = {timeout, key, space, name, space, name, patience, key, space, name};
    return Integer.parseInt(callAll(link, "evict.sql", arguments));
  }

  boolean correctFutureTimes(Link link, String name) throws SQLException {
    String space = config.namespace();
    Object[] arguments = {timeout, key(name), timeout, space, name, space, name};
    return Boolean.parseBoolean(callAll(link, "correct-future-times.sql", arguments));
  }

  Swept sweep(Link link) throws SQLException {
    long retention = LockStore.JOB_RETENTION.toMillis();
    Fields reply =
        new Fields(
            call(link, select("sweep", 4), timeout, config.namespace(), retention, SWEEP_SIZE));
    return new Swept(reply.integer(), reply.flag());
  }

  record Swept(int holders, boolean more) {}

  /** Returns the server's time. It needs no table, so that a start does not depend on one. */
  static Instant time(Link link) throws SQLException {
    return new Fields(
            link.query("select (extract(epoch from clock_timestamp()) * 1000000)::bigint"))
        .time();
  }

  private String callAll(Link link, String file, @Nullable Object... arguments)
      throws SQLException {
    return installer.run(link, () -> link.queries(config.schema().sql(file), arguments)).get(0);
  }

  private String call(Link link, String sql, @Nullable Object... arguments) throws SQLException {
    return rows(link, sql, arguments).get(0);
  }

  private List<String> rows(Link link, String sql, @Nullable Object[] arguments)
      throws SQLException {
    return installer.run(
        link,
        () -> {
          try {
            return link.rows(sql, arguments);
          } catch (SQLException e) {
            if (!Errors.state(e).equals(Errors.WRONG_ISOLATION)) {
              throw e;
            }
            link.setOtherIsolation(true);
            return link.rows(sql, arguments);
          }
        });
  }

  private static <T> T read(Supplier<T> parser) throws SQLException {
    try {
      return parser.get();
    } catch (IllegalArgumentException e) {
      throw new SQLException("a record is damaged", Errors.UNREADABLE, e);
    }
  }
}
