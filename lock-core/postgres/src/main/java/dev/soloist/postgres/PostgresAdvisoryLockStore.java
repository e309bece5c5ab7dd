package dev.soloist.postgres;

import dev.soloist.Finding;
import dev.soloist.LockStoreException;
import dev.soloist.Owner;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.BatchStep;
import dev.soloist.spi.Release;
import dev.soloist.spi.RenewResult;
import dev.soloist.spi.Renewal;
import dev.soloist.spi.Settings;
import dev.soloist.spi.StoreUrl;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Holds locks as session-level advisory locks, on a few dedicated connections. The server frees a
 * lock as soon as its holder's process dies, with no expiry to wait for; in return, a dropped
 * connection or a restart of the server ends the lock. Transaction pooling is refused.
 *
 * <p>Made by {@code Locker.open("postgres-advisory://user:password@host/database")}. It keeps its
 * records in the same tables as {@link PostgresLockStore}, and the two exclude each other.
 */
final class PostgresAdvisoryLockStore extends TableStore {
  private static final Duration MIN_SESSION_TIMEOUT = Duration.ofMillis(500);
  private static final Duration MAX_SESSION_TIMEOUT = Duration.ofHours(1);

  private final Duration sessionTimeout;
  private final List<Session> sessions;
  private volatile Consumer<String> lostHolder = id -> {};

  private PostgresAdvisoryLockStore(PostgresUrl url, Duration sessionTimeout) {
    // Hints and administration have a connection apart, so that the lock sessions stay idle.
    super(
        url.config(),
        new Connections(url.config(), url.source(), url.source(), 1),
        Threads.scheduler("keeper"));
    this.sessionTimeout = sessionTimeout;
    this.sessions =
        Stream.generate(
                () ->
                    new Session(config, url.source(), sessionTimeout, id -> lostHolder.accept(id)))
            .limit(url.count("sessions", 2))
            .toList();
  }

  static PostgresAdvisoryLockStore open(StoreUrl url) {
    String text = url.parameter("sessionTimeout").orElse("30s");
    Duration timeout = Duration.ofMillis(Settings.duration("sessionTimeout", text).toMillis());
    if (timeout.compareTo(MIN_SESSION_TIMEOUT) < 0 || timeout.compareTo(MAX_SESSION_TIMEOUT) > 0) {
      throw new IllegalArgumentException(
          "sessionTimeout must be from 500ms to 1h, but is " + timeout);
    }
    return new PostgresAdvisoryLockStore(
        new PostgresUrl(url, "sessions", "sessionTimeout"), timeout);
  }

  private Session sessionOf(String name) {
    return sessions.get(Math.floorMod(name.hashCode(), sessions.size()));
  }

  /**
   * Advisory locks are reentrant within a session, so it is the holders' rows that keep apart two
   * holders on the same session.
   */
  @Override
  public AcquireResult acquire(AcquireRequest request) {
    startSweeping();
    return sessionOf(request.name()).run(Need.ANY, session -> acquire(session, request));
  }

  private AcquireResult acquire(Session.Open session, AcquireRequest request) throws SQLException {
    boolean isNew = session.isNew(request);
    if (isNew) {
      requireRoom(session.lockTable);
    }
    label(session, request.owner());
    try {
      return session.note(
          request, steps.acquire(session.link, session.key, request, isNew, sessionTimeout));
    } catch (SQLException e) {
      if (Errors.state(e).equals(Errors.KEY_TAKEN)) {
        return new AcquireResult.Busy(null, null, false);
      }
      throw e;
    }
  }

  /** A full lock table fails every query on the server, the application's too. */
  private void requireRoom(long lockTable) {
    int holders = holders();
    if (holders >= lockTable / 2) {
      throw LockStoreException.refused(
          ("This store holds %s advisory locks, half of the lock table of Postgres at %s."
                  + " Use leases (a postgresql:// URL), or raise max_locks_per_transaction")
              .formatted(holders, config.address()),
          null);
    }
  }

  private int holders() {
    int holders = 0;
    for (Session session : sessions) {
      holders += session.holders();
    }
    return holders;
  }

  private static void label(Session.Open session, Owner owner) throws SQLException {
    if (!session.labelled) {
      session.link.query(
          "select set_config('application_name', current_setting('application_name') || ' ' || ?, false)",
          owner.toString());
      session.labelled = true;
    }
  }

  @Override
  public RenewResult renew(List<Renewal> batch) {
    Map<String, Duration> validFor = new HashMap<>();
    Set<String> gone = new HashSet<>();
    LockStoreException failure = null;
    for (var part :
        batch.stream().collect(Collectors.groupingBy(r -> sessionOf(r.name()))).entrySet()) {
      Session session = part.getKey();
      List<Renewal> renewals = part.getValue();
      try {
        if (renewals.stream().anyMatch(r -> session.holds(r.holderId()))) {
          RenewResult result =
              session.run(
                  Need.RENEWAL,
                  open -> renewOn(open.link, open.key, renewals, r -> sessionTimeout));
          validFor.putAll(result.validFor());
          gone.addAll(result.gone());
        }
      } catch (LockStoreException e) {
        failure = e;
      }
      // What an earlier session held is gone, whether or not the server can be asked.
      renewals.stream().map(Renewal::holderId).filter(id -> !session.holds(id)).forEach(gone::add);
    }
    validFor.keySet().removeAll(gone);
    if (failure != null && validFor.isEmpty() && gone.isEmpty()) {
      throw failure;
    }
    return new RenewResult(validFor, gone);
  }

  @Override
  public boolean release(Release release) {
    return sessionOf(release.name())
        .run(
            Need.RELEASE,
            session -> {
              boolean wasLive =
                  steps.release(
                      session.link, session.key, release, session.held.get(release.holderId()));
              session.held.remove(release.holderId());
              if (Steps.needsConfirming(release, wasLive)) {
                steps.confirmEnd(session.link, session.key, release);
              }
              return wasLive;
            });
  }

  @Override
  public Optional<Batcher> batcher(String name) {
    return Optional.of(new SessionBatcher(this, sessionOf(name)));
  }

  private record SessionBatcher(PostgresAdvisoryLockStore store, Session session)
      implements Batcher {
    @Override
    public void run(
        List<BatchStep<AcquireRequest, AcquireResult>> acquires,
        List<BatchStep<Release, Boolean>> releases) {
      Batch batch = store.batch(acquires, releases);
      Session.Work<Batch> work =
          open -> {
            if (!acquires.isEmpty()) {
              label(open, acquires.get(0).request().owner());
            }
            // Near the limit, the single calls decide who still gets a lock.
            boolean fits = store.holders() + acquires.size() <= open.lockTable / 2;
            return fits ? batch.run(open.link, open) : batch;
          };
      session.run(batch.need(), work).requireNoDoubt();
    }

    /** Calls on one session take turns anyway. */
    @Override
    public int parallelCalls() {
      return 1;
    }
  }

  @Override
  public void reportLossesTo(Consumer<String> lostHolder) {
    this.lostHolder = lostHolder;
  }

  @Override
  public boolean expiresHolders() {
    return false;
  }

  /** Pings on a lock session, so that transaction pooling is refused at start-up. */
  @Override
  public Optional<Instant> ping() {
    return Optional.of(sessions.get(0).run(Need.ANY, session -> Steps.time(session.link)));
  }

  @Override
  public List<Finding> diagnose() {
    List<Finding> findings = new ArrayList<>(doctor().ofAdvisoryLocks());
    try {
      ping();
      findings.add(
          new Finding(
              Doctor.POOLING, Finding.Severity.OK, "None: each connection keeps its session"));
    } catch (LockStoreException e) {
      findings.add(
          new Finding(Doctor.POOLING, Finding.Severity.ERROR, String.valueOf(e.getMessage())));
    }
    return List.copyOf(findings);
  }

  @Override
  public void close() {
    sessions.forEach(Session::close);
    super.close();
  }

  /** Returns the store's address, table and namespace, without credentials. */
  @Override
  public String toString() {
    return "Postgres advisory locks at " + config;
  }
}
