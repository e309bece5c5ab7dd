package dev.soloist.file;

import static dev.soloist.file.Steps.release;
import static dev.soloist.file.Steps.take;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.soloist.Finding;
import dev.soloist.Firing;
import dev.soloist.Holder;
import dev.soloist.Lease;
import dev.soloist.LockMode;
import dev.soloist.LockStatus;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.Outcome;
import dev.soloist.Owner;
import dev.soloist.RunRecord;
import dev.soloist.servers.Faketime;
import dev.soloist.servers.Pause;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.Ledger;
import dev.soloist.spi.LedgerText;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.Release;
import dev.soloist.spi.Renewal;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What both stores owe beyond the contract, because they live in a folder. */
abstract class FolderStoreTests {
  @TempDir Path dir;

  private final List<FolderStore> stores = new ArrayList<>();

  abstract String scheme();

  String url() {
    return scheme() + ":" + dir + "?timeout=60s";
  }

  FolderStore open() {
    return open(url());
  }

  FolderStore open(String url) {
    FolderStore store = Steps.open(url);
    stores.add(store);
    return store;
  }

  @AfterEach
  void closeStores() {
    stores.forEach(FolderStore::close);
  }

  @Test
  void killedHolderIsGoneAtOnceAndItsRunIsUnfinished() throws Exception {
    FolderStore store = open();
    try (Replica holder = new Replica(url())) {
      long token = holder.take("job a exclusive 1h 0 2020-01-01T00:00:00Z");
      assertThat(take(store, "job", "b")).isZero();
      holder.kill();
      assertThat(store.inspect("job").holders()).isEmpty();
      assertThat(store.inspect("job").runs())
          .extracting(RunRecord::outcome)
          .containsExactly(Outcome.UNFINISHED);
      assertThat(take(store, "job", "b")).isGreaterThan(token);
    }
  }

  @Test
  void frozenHolderKeepsItsLockPastItsLease() throws Exception {
    FolderStore store = open();
    try (Replica holder = new Replica(url())) {
      long token = holder.take("job a exclusive 100ms 0");
      try (Pause frozen = holder.pause()) {
        Steps.outlast(store, Duration.ofMillis(200));
        assertThat(store.sweep()).isZero();
        assertThat(take(store, "job", "b")).isZero();
      }
      assertThat(holder.ask("release job a")).isEqualTo("true");
      assertThat(take(store, "job", "b")).isGreaterThan(token);
    }
  }

  @Test
  void sweepCountsOnlyTheKilledOfSeveralReaders() throws Exception {
    FolderStore store = open();
    try (Replica reader = new Replica(url())) {
      assertThat(reader.take("doc a shared 1h 0")).isPositive();
      take(store, Steps.request("doc", "b", LockMode.SHARED, Steps.LEASE, Duration.ZERO, null));
      assertThat(reader.take("doc c shared 1h 0")).isPositive();
      assertThat(store.sweep()).isZero();
    }
    assertThat(store.sweep()).isEqualTo(2);
    assertThat(store.sweep()).isZero();
    assertThat(store.inspect("doc").holders()).extracting(Holder::id).containsExactly("b");
  }

  @Test
  void killAtAnyMomentLeavesASoundRecordAndRisingTokens() throws Exception {
    FolderStore store = open();
    for (int round = 1; round <= 4; round++) {
      long seen = 0;
      try (Replica churner = new Replica(url())) {
        churner.send("churn job");
        for (int i = 0; i < 5; i++) {
          seen = Long.parseLong(churner.answer());
        }
        LockSupport.parkNanos(round * 700_000L);
      }
      assertThat(take(store, "job", "a")).isGreaterThan(seen);
      release(store, "job", "a");
    }
  }

  @Test
  void processKilledWithinAStepBlocksNobody() throws Exception {
    try (Replica stalled = new Replica(url())) {
      assertThat(stalled.ask("stall job a")).isEqualTo("found it free");
    }
    assertThat(take(open(), "job", "b")).isPositive();
  }

  @ParameterizedTest
  @CsvSource({"release, same", "release, other", "renew, same", "renew, other"})
  void holderGoesBeforeThoseWhoAreAcquiring(String step, String acquirersStore) throws Exception {
    FolderStore store = open();
    FolderStore acquirers = acquirersStore.equals("same") ? store : open();
    take(store, "job", "a");
    List<Ledger.Seat> before = store.folder.load("job").seats();
    // With a minimum hold, since a kernel lock is otherwise renewed without the mutex.
    Renewal renewal = new Renewal("job", "a", Steps.LEASE, Steps.LEASE);
    List<Future<Boolean>> wentFirst = new ArrayList<>();
    Future<Boolean> held;
    try (StalledStep stalled = new StalledStep(acquirers, "job", () -> {})) {
      for (int i = 0; i < 8; i++) {
        wentFirst.add(
            stalled.queue(
                () -> acquirers.update("job", (ledger, now) -> ledger.seats().equals(before))));
      }
      held =
          stalled.queue(
              () ->
                  step.equals("release")
                      ? release(store, "job", "a")
                      : store.renew(List.of(renewal)).validFor().containsKey("a"));
    }
    assertThat(held.get()).isTrue();
    int ahead = 0;
    for (Future<Boolean> each : wentFirst) {
      ahead += each.get() ? 1 : 0;
    }
    // One may have been about to take the mutex when the holder arrived.
    assertThat(ahead).isLessThanOrEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"locks;password=s3cret", "locks&password=s3cret", "app:s3cret@host"})
  void mistypedUrlShowsNoSecretFromItsPath(String folder) throws Exception {
    FolderStore store = open(scheme() + ":" + dir.resolve(folder));
    take(store, "job", "a");
    assertThat(store.toString()).startsWith(scheme() + ":" + dir).doesNotContain("s3cret");
    assertThat(store.diagnose().toString()).doesNotContain("s3cret");
    Files.writeString(store.folder.recordOf("damaged"), "nonsense");
    Files.createDirectory(store.folder.recordOf("unreadable"));
    Files.createSymbolicLink(store.folder.recordOf("loop"), store.folder.recordOf("loop"));
    for (String name : List.of("damaged", "unreadable", "loop")) {
      StringWriter trace = new StringWriter();
      catchThrowable(() -> take(store, name, "b")).printStackTrace(new PrintWriter(trace));
      assertThat(trace.toString()).contains(dir.toString()).doesNotContain("s3cret");
    }
  }

  @Test
  void replicaWhoseClockIsHoursAheadHonoursAMinimumHold() throws Exception {
    FolderStore store = open();
    take(store, "kept", "a");
    store.release(new Release("kept", "a", Duration.ofMinutes(30), null, null));
    try (Replica ahead = new Replica(url(), Faketime.environment(Duration.ofHours(3)))) {
      assertThat(Long.parseLong(ahead.ask("clocks"))).isBetween(179L, 181L);
      assertThat(ahead.take("kept b")).isZero();
      long token = ahead.take("job c");
      assertThat(take(store, "job", "d")).isZero();
      ahead.ask("release job c");
      assertThat(take(store, "job", "d")).isGreaterThan(token);
    }
  }

  @Test
  void tokensRiseAfterTheClockHasSteppedBack() throws Exception {
    FolderStore store = open();
    long token = take(store, "job", "a");
    long fromLaterClock = token + TimeUnit.DAYS.toMicros(1);
    Path record = store.folder.recordOf("job");
    Files.writeString(
        record, Files.readString(record).replace("token=" + token, "token=" + fromLaterClock));
    release(store, "job", "a");
    store.close();
    assertThat(take(open(), "job", "b")).isGreaterThan(fromLaterClock);
  }

  @Test
  void fixedDelayRunUnderAClockThatWasADayAheadIsSoonDueAgain() throws Exception {
    Firing firing = Firing.fixedDelay(Duration.ofMillis(100));
    try (Locker locker = Locker.open(url())) {
      assertThat(locker.jobs().run("job", firing, lease -> {}).ran()).isTrue();
      long token = moveRecordADayAhead("job");

      await().atMost(Steps.PATIENCE).until(() -> locker.jobs().run("job", firing, l -> {}).ran());
      assertThat(locker.admin().inspect("job").lastRun().orElseThrow().token())
          .isGreaterThan(token);
    }
  }

  @Test
  void deadHolderGrantedUnderAClockThatWasADayAheadDoesNotKeepItsLock() throws Exception {
    // A kernel lock ends with its process, which leaves only the minimum hold.
    String byTime = scheme().equals("marker") ? "&strategy=time-only" : "";
    long token;
    try (Replica holder = new Replica(url() + byTime)) {
      assertThat(holder.take("job a exclusive 500ms 500ms")).isPositive();
      token = moveRecordADayAhead("job");
    }
    assertThat(take(open(), "job", "b")).isZero();
    try (Locker locker = Locker.open(url())) {
      Lease lease =
          await()
              .atMost(Steps.PATIENCE)
              .until(() -> locker.tryAcquire("job"), Optional::isPresent)
              .get();
      lease.close();
      assertThat(lease.token()).isGreaterThan(token);
      assertThat(locker.withLock("job", Lease::token)).isGreaterThan(lease.token());
    }
  }

  /** Gives a record the times and tokens of a clock that is a day ahead; returns its last token. */
  private long moveRecordADayAhead(String name) throws IOException {
    Folder folder = open().folder;
    String text = Files.readString(folder.recordOf(name));
    text =
        Pattern.compile("\\d{4}-\\S+Z")
            .matcher(text)
            .replaceAll(time -> Instant.parse(time.group()).plus(Duration.ofDays(1)).toString());
    text =
        Pattern.compile("(?<=token=)\\d+")
            .matcher(text)
            .replaceAll(token -> "" + (Long.parseLong(token.group()) + TimeUnit.DAYS.toMicros(1)));
    Files.writeString(folder.recordOf(name), text);
    return folder.load(name).lastToken();
  }

  @Test
  void tokensRiseAndTheStoreWorksAfterTheFolderIsLost() throws Exception {
    FolderStore store = open(scheme() + ":" + dir.resolve("locks"));
    long token = take(store, "job", "a");
    Files.move(dir.resolve("locks"), dir.resolve("lost"));
    assertThat(store.renew(List.of(new Renewal("job", "a", Steps.LEASE, Duration.ZERO))).gone())
        .containsExactly("a");
    assertThat(take(store, "job", "b")).isGreaterThan(token);
    release(store, "job", "a");
    assertThat(take(open(scheme() + ":" + dir.resolve("locks")), "job", "c")).isZero();
  }

  @Test
  void queuedWriterIsWokenByAnotherProcessButNotByItsOwnAsking() throws Exception {
    FolderStore store = open();
    Semaphore hints = new Semaphore(0);
    Semaphore laterHints = new Semaphore(0);
    AcquireRequest writer =
        new AcquireRequest(
            "doc",
            "w",
            LockMode.EXCLUSIVE,
            new Owner("test-host", 1, null, null),
            Steps.LEASE,
            Duration.ZERO,
            true,
            null);
    try (Replica reader = new Replica(url())) {
      reader.take("doc r shared 1h 0");
      store.watch("doc", hints::release);
      hints.acquire();
      assertThat(take(store, writer)).isZero();
      hints.acquire();
      store.watch("later", laterHints::release);
      for (int i = 0; i < 5; i++) {
        assertThat(take(store, writer)).isZero();
      }
      // Notices come in order, so those of the writer's asking are through after this one.
      take(store, "later", "x");
      laterHints.acquire(2);
      assertThat(hints.availablePermits()).isZero();
      reader.ask("release doc r");
      hints.acquire();
      assertThat(take(store, writer)).isPositive();
    }
  }

  @Test
  void interruptsNeitherFailAStepNorCostALock() throws Exception {
    FolderStore store = open();
    take(store, "held", "a");
    CompletableFuture<Boolean> flagKept = new CompletableFuture<>();
    Thread worker =
        new Thread(
            () -> {
              try {
                for (int i = 0; i < 30; i++) {
                  Thread.currentThread().interrupt();
                  assertThat(take(store, "held", "b")).isZero();
                  assertThat(take(store, "free", "c")).isPositive();
                  assertThat(release(store, "free", "c")).isTrue();
                }
                flagKept.complete(Thread.interrupted());
              } catch (RuntimeException | AssertionError e) {
                flagKept.completeExceptionally(e);
              }
            });
    worker.start();
    while (!flagKept.isDone()) {
      worker.interrupt();
      store.inspect("held");
    }
    assertThat(flagKept.get()).isTrue();
    try (Replica other = new Replica(url())) {
      assertThat(other.take("held d")).isZero();
    }
  }

  @Test
  void secondCopyOfTheLibraryIsBusyAndLeavesTheLockIntact() throws Exception {
    Path link = Files.createSymbolicLink(dir.resolve("link"), dir);
    take(open(), "job", "a");
    URL[] library = {locationOf(Locker.class), locationOf(FileLockStore.class)};
    try (URLClassLoader loader =
        new URLClassLoader(library, ClassLoader.getPlatformClassLoader())) {
      Class<?> lockerType = loader.loadClass(Locker.class.getName());
      assertThat(lockerType).isNotEqualTo(Locker.class);
      ClassLoader before = Thread.currentThread().getContextClassLoader();
      Thread.currentThread().setContextClassLoader(loader);
      try (AutoCloseable copy =
          (AutoCloseable)
              lockerType
                  .getMethod("open", String.class)
                  .invoke(null, scheme() + ":" + link + "/./")) {
        assertThat(lockerType.getMethod("tryAcquire", String.class).invoke(copy, "job"))
            .isEqualTo(Optional.empty());
      } finally {
        Thread.currentThread().setContextClassLoader(before);
      }
    }
    try (Replica other = new Replica(url())) {
      assertThat(other.take("job c")).isZero();
    }
  }

  @Test
  void noDescriptorOutlivesItsLock() throws Exception {
    assumeTrue(Files.isDirectory(Path.of("/proc/self/fd")), "needs /proc");
    FolderStore store = open();
    FolderStore rival = open();
    for (int i = 0; i < 10; i++) {
      take(store, "job-" + i, "a");
      assertThat(take(rival, "job-" + i, "b")).isZero();
      release(store, "job-" + i, "a");
    }
    store.diagnose();
    store.sweep();
    assertThat(openFiles()).isEmpty();
    take(store, "job", "a");
    store.close();
    assertThat(openFiles()).isEmpty();
    assertThat(take(rival, "job", "b")).isPositive();
    assertThatThrownBy(() -> take(store, "other", "c")).hasMessageContaining("is closed");
  }

  @Test
  void unwritableFolderIsAClearErrorUntilItIsPutRight() throws Exception {
    Files.setPosixFilePermissions(dir, PosixFilePermissions.fromString("r-xr-xr-x"));
    // Root ignores permissions, unless it gives up the capability to do so.
    String[] wrapper =
        Files.isWritable(dir)
            ? new String[] {"setpriv", "--bounding-set=-dac_override"}
            : new String[0];
    assumeTrue(Replica.canRun(wrapper), "needs setpriv when run as root");
    try (Replica user = new Replica(url(), wrapper)) {
      assertThat(user.ask("take job a"))
          .startsWith("refused: ")
          .contains(dir.toString(), "permission denied");
      assertThat(user.ask("doctor")).contains("ERROR", "permission denied");
      assertThat(dir).isEmptyDirectory();
      Files.setPosixFilePermissions(dir, PosixFilePermissions.fromString("rwx------"));
      assertThat(user.take("job a")).isPositive();
      user.ask("release job a");

      Files.setPosixFilePermissions(dir, PosixFilePermissions.fromString("r-xr-xr-x"));
      assertThat(user.ask("take job b")).startsWith("refused: ").contains("permission denied");
      Files.setPosixFilePermissions(dir, PosixFilePermissions.fromString("rwx------"));
      assertThat(take(open(), "job", "c")).isPositive();
    }
  }

  @Test
  void fileInPlaceOfTheFolderIsAClearError() throws Exception {
    FolderStore store = open(scheme() + ":" + Files.createFile(dir.resolve("locks")));
    assertThatThrownBy(() -> take(store, "job", "a"))
        .isInstanceOf(LockStoreException.class)
        .hasMessageContaining("is not a folder");
  }

  @ParameterizedTest
  @CsvSource({
    "'', is damaged",
    "format=1|name=job|last-tok, is damaged",
    "format=1|name=j\u00ffb||end|, not UTF-8",
    "format=1|name=other||end|, the record of 'other'",
    "format=2|anything, Upgrade Soloist"
  })
  void unreadableRecordIsRefusedAndLeftAsItIs(String lines, String message) throws Exception {
    FolderStore store = open();
    byte[] bytes = lines.replace('|', '\n').getBytes(ISO_8859_1);
    Path record = Files.write(store.folder.recordOf("job"), bytes);
    List<Runnable> steps =
        List.of(
            () -> take(store, "job", "a"),
            () -> store.evict("job"),
            store::sweep,
            () -> store.list(null));
    for (Runnable step : steps) {
      assertThatThrownBy(step::run)
          .isInstanceOfSatisfying(
              LockStoreException.class, e -> assertThat(e.isInDoubt()).isFalse())
          .hasMessageContainingAll(record.toString(), message);
    }
    assertThat(record).hasBinaryContent(bytes);
    assertThat(take(store, "sound", "b")).isPositive();
  }

  @Test
  void listingPagesThroughEveryRecordOnce() throws Exception {
    FolderStore store = open();
    List<String> names = IntStream.range(0, 520).mapToObj(i -> "Job " + i).toList();
    for (String name : names) {
      Ledger paused = new Ledger(name);
      paused.job().setPaused(true);
      Files.writeString(store.folder.recordOf(name), LedgerText.write(paused));
    }
    Files.writeString(dir.resolve("README"), "not a record");
    LockStore.Page first = store.list(null);
    LockStore.Page second = store.list(requireNonNull(first.next()));
    assertThat(second.next()).isNull();
    assertThat(
            Stream.concat(first.entries().stream(), second.entries().stream())
                .map(LockStatus::name))
        .containsExactlyInAnyOrderElementsOf(names);
  }

  @Test
  void doctorWarnsOfBothKindsOfStoreInOneFolder() {
    FolderStore store = open();
    assertThat(store.diagnose())
        .isNotEmpty()
        .noneMatch(finding -> finding.severity() == Finding.Severity.ERROR)
        .noneMatch(finding -> finding.detail().contains("do not exclude"));
    take(open("file:" + dir), "job", "a");
    take(open("marker:" + dir), "job", "a");
    assertThat(store.diagnose())
        .anyMatch(
            finding ->
                finding.severity() == Finding.Severity.WARNING
                    && finding.detail().contains("do not exclude"));
  }

  private List<Path> openFiles() throws IOException {
    List<Path> open = new ArrayList<>();
    for (Path descriptor : Disk.list(Path.of("/proc/self/fd"))) {
      try {
        open.add(Files.readSymbolicLink(descriptor));
      } catch (NoSuchFileException e) {
        // Closed since it was listed, like the listing's own.
      }
    }
    Path real = dir.toRealPath();
    return open.stream().filter(file -> file.startsWith(real)).toList();
  }

  private static URL locationOf(Class<?> type) {
    return type.getProtectionDomain().getCodeSource().getLocation();
  }
}
