package dev.soloist.file;

import static dev.soloist.file.Steps.release;
import static dev.soloist.file.Steps.take;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.soloist.Holder;
import dev.soloist.LockMode;
import dev.soloist.servers.Pause;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.Release;
import dev.soloist.spi.Renewal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MarkerLockStoreTest extends FolderStoreTests {
  private static final Duration SHORT = Duration.ofMillis(100);
  private static final AcquireRequest BRIEFLY =
      Steps.request("job", "a", LockMode.EXCLUSIVE, SHORT, Duration.ZERO, null);

  @Override
  String scheme() {
    return "marker";
  }

  @Test
  void processFrozenWithinAStepIsPutOutAndCannotWinWhenItWakes() throws Exception {
    FolderStore store = open(scheme() + ":" + dir);
    try (Replica stalled = new Replica(url())) {
      assertThat(stalled.ask("stall job a")).isEqualTo("found it free");
      assertThat(take(store, "job", "b")).isPositive();
      assertThat(stalled.ask("go on")).contains("another process broke it off");
      assertThat(store.inspect("job").holders()).extracting(Holder::id).containsExactly("b");
    }
  }

  @Test
  void slowStepOfALiveProcessGetsHalfTheTimeout() throws Exception {
    FolderStore store = open();
    try (Replica slow = new Replica(url())) {
      assertThat(slow.ask("stall job a")).isEqualTo("found it free");
      Future<Long> rival = CompletableFuture.supplyAsync(() -> take(store, "job", "b"));
      Steps.outlast(store, Duration.ofSeconds(3));
      assertThat(slow.ask("go on")).containsOnlyDigits();
      assertThat(rival.get()).isZero();
    }
  }

  @Test
  void busyProcessLetsOthersTakeTheMutexInTheOrderOfTheirArrival() throws Exception {
    FolderStore busy = open();
    List<String> order = new CopyOnWriteArrayList<>();
    Runnable again = () -> busy.update("job", (ledger, now) -> order.add("busy"));
    try (StalledStep stalled = new StalledStep(busy, "job", again)) {
      for (String waiter : List.of("first", "second", "third", "fourth")) {
        FolderStore store = open();
        var unused = stalled.queue(() -> store.update("job", (ledger, now) -> order.add(waiter)));
      }
    }
    assertThat(order).containsExactly("first", "second", "third", "fourth", "busy");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void waiterThatIsKilledOrFrozenDoesNotHoldUpTheQueue(boolean killed) throws Exception {
    FolderStore store = open(scheme() + ":" + dir);
    try (Replica waiter = new Replica(url())) {
      Pause frozen;
      try (StalledStep stalled = new StalledStep(store, "job", () -> {})) {
        waiter.send("take job a");
        await().atMost(Steps.PATIENCE).until(() -> !tickets(store).isEmpty());
        frozen = waiter.pause();
      }
      try (frozen) {
        if (killed) {
          waiter.kill();
        }
        assertThat(take(store, "job", "b")).isPositive();
        assertThat(tickets(store)).isEmpty();
      }
      if (!killed) {
        assertThat(waiter.answer()).isEqualTo("0");
      }
    }
  }

  private static List<Path> tickets(FolderStore store) throws IOException {
    return Disk.list(store.folder.internals()).stream()
        .filter(entry -> entry.getFileName().toString().startsWith("ticket-"))
        .toList();
  }

  @Test
  void brokenOffStepCannotRemoveItsSuccessorsMarkerOrMutex() throws Exception {
    Path mutex = dir.resolve("turn");
    Path marker = dir.resolve("job.marker");
    DirectoryMutex first =
        DirectoryMutex.take(mutex, Priority.NORMAL, Duration.ZERO, new Deadline(Steps.PATIENCE));
    try (DirectoryMutex second =
        DirectoryMutex.take(mutex, Priority.NORMAL, Duration.ZERO, new Deadline(Steps.PATIENCE))) {
      second.replace(marker, "second");
      assertThatThrownBy(() -> first.remove(marker)).isInstanceOf(NoSuchFileException.class);
      first.close();
      assertThat(second.wasTakenAway()).isFalse();
    }
    assertThat(Disk.list(dir)).containsExactly(marker);
  }

  @Test
  void twoReclaimersOfOneStaleMarkerGiveOneWinner() throws Exception {
    int names = 25;
    try (Replica first = new Replica(url());
        Replica second = new Replica(url())) {
      try (Replica dead = new Replica(url())) {
        for (int i = 0; i < names; i++) {
          assertThat(dead.take("job-" + i + " dead-" + i)).isPositive();
        }
      }
      for (int i = 0; i < names; i++) {
        first.send("take job-" + i + " first-" + i);
        second.send("take job-" + i + " second-" + i);
        assertThat(Stream.of(first.answer(), second.answer()).map(Long::valueOf))
            .containsOnlyOnce(0L);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"process-first", "process-only"})
  void liveHolderIsNeverRobbed(String strategy) throws Exception {
    FolderStore rival = open(url() + "&strategy=time-only&stale-after=1ms");
    try (Replica holder = new Replica(url() + "&strategy=" + strategy)) {
      assertThat(holder.take("job a exclusive 100ms 0")).isPositive();
      Steps.outlast(rival, SHORT);
      assertThat(take(rival, "job", "b")).isZero();
      assertThat(rival.sweep()).isZero();
    }
    assertThat(take(rival, "job", "b")).isPositive();
  }

  @Test
  void markerWhoseProcessIdWasReusedIsReclaimed() throws Exception {
    take(open(), "job", "a");
    editMarker("start=\\d+", "start=1");
    assertThat(take(open(), "job", "b")).isPositive();
  }

  @Test
  void markerFromBeforeARebootIsReclaimedOnALocalDisk() throws Exception {
    FolderStore store = open(url() + "&strategy=process-only");
    take(store, "job", "a");
    assumeTrue(store.folder.isLocal(), "needs a local file system");
    editMarker("boot=[^,]+", "boot=earlier");
    assertThat(take(open(), "job", "b")).isPositive();
  }

  @Test
  void holderOnAnotherHostIsStaleOnlyWhenItsLeaseEnds() throws Exception {
    FolderStore store = open();
    take(store, "job", "a");
    editMarker("process=pid=\\d+,start=\\d+,host=[^,]+", "process=pid=1,start=0,host=elsewhere");
    assertThat(take(store, "job", "b")).isZero();
    editMarker("expires-at=.*", "expires-at=" + store.ping().orElseThrow());
    assertThat(take(store, "job", "b")).isPositive();
  }

  @Test
  void deadHolderInAnotherPidNamespaceIsUnknownRatherThanDead() throws Exception {
    String[] container = {"unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"};
    assumeTrue(Replica.canRun(container), "needs permission to make namespaces");
    try (Replica holder = new Replica(url(), container)) {
      assertThat(holder.take("job a")).isPositive();
    }
    assertThat(dir.resolve("job.marker")).content().contains("process=pid=1,start=");
    assertThat(take(open(), "job", "b")).isZero();
  }

  @Test
  void processOnlyKeepsAnUnknownHolderUntilItIsReleasedByForce() throws Exception {
    FolderStore store = open(url() + "&strategy=process-only");
    take(store, BRIEFLY);
    editMarker("ns=.*", "ns=1");
    Steps.outlast(store, SHORT);
    assertThat(take(store, "job", "b")).isZero();
    assertThat(store.evict("job")).isEqualTo(1);
    assertThat(take(store, "job", "b")).isPositive();
  }

  @Test
  void timeOnlyReplacesALiveHolderThatStopsRenewing() throws Exception {
    FolderStore store = open(url() + "&strategy=time-only&stale-after=100ms");
    AcquireResult.Granted granted =
        (AcquireResult.Granted) store.acquire(Steps.request("job", "a"));
    assertThat(granted.validFor()).isEqualTo(SHORT);
    Steps.outlast(store, SHORT);
    assertThat(take(open(), "job", "b")).isGreaterThan(granted.token());
    assertThat(store.renew(List.of(new Renewal("job", "a", Steps.LEASE, Duration.ZERO))).gone())
        .containsExactly("a");
  }

  @Test
  void timeOnlyKeepsADeadHolderForTheWholeWindow() throws Exception {
    try (Replica holder = new Replica(url() + "&strategy=time-only&stale-after=1h")) {
      assertThat(holder.take("job a exclusive 100ms 0")).isPositive();
    }
    FolderStore store = open();
    Steps.outlast(store, SHORT);
    assertThat(take(store, "job", "b")).isZero();
  }

  @Test
  void namesUsedOnceLeaveAFixedNumberOfFilesAndTokensStillRise() throws Exception {
    FolderStore store = open();
    long first = take(store, "order-0", "a");
    release(store, "order-0", "a");
    for (int i = 1; i < 300; i++) {
      assertThat(take(store, "order-" + i, "a")).isPositive();
      release(store, "order-" + i, "a");
    }
    assertThat(Disk.list(dir)).containsExactly(store.folder.internals());
    assertThat(Disk.list(store.folder.internals())).hasSizeLessThanOrEqualTo(17);
    assertThat(take(open(), "order-0", "b")).isGreaterThan(first);
  }

  @Test
  void markerKeptByAMinimumHoldIsRemovedInPassing() {
    FolderStore store = open();
    take(store, "job", "a");
    store.release(new Release("job", "a", SHORT, null, null));
    assertThat(dir.resolve("job.marker")).exists();
    await()
        .atMost(Steps.PATIENCE)
        .untilAsserted(
            () -> {
              release(store, "other", "b");
              assertThat(dir.resolve("job.marker")).doesNotExist();
            });
  }

  @Test
  void sweepRemovesStaleMarkersAndOldTickets() throws Exception {
    FolderStore store = open(url() + "&strategy=time-only");
    take(store, BRIEFLY);
    take(store, "live", "b");
    Path old =
        Files.createDirectories(store.folder.internals().resolve("ticket-old/owner")).getParent();
    Files.setLastModifiedTime(old, FileTime.from(Instant.EPOCH));
    Path fresh = Files.createDirectory(store.folder.internals().resolve("ticket-fresh"));
    Steps.outlast(store, SHORT);
    assertThat(store.sweep()).isEqualTo(1);
    assertThat(Disk.list(dir))
        .containsExactlyInAnyOrder(dir.resolve("live.marker"), store.folder.internals());
    assertThat(Disk.list(store.folder.internals()))
        .filteredOn(Files::isDirectory)
        .containsExactly(fresh);
  }

  @Test
  void damagedTokenFloorIsRefusedAndLeftAsItIs() throws Exception {
    FolderStore store = open();
    take(store, "job", "a");
    release(store, "job", "a");
    Path floor =
        Disk.list(store.folder.internals()).stream()
            .filter(file -> file.getFileName().toString().startsWith("floor-"))
            .findAny()
            .orElseThrow();
    Files.writeString(floor, "format=1\nlast-token=1");
    assertThatThrownBy(() -> take(store, "job", "b")).hasMessageContaining(floor + " is damaged");
    assertThat(floor).hasContent("format=1\nlast-token=1");

    Files.writeString(floor, "format=2\nlast-token=1\n\nend\n");
    assertThatThrownBy(() -> take(store, "job", "b"))
        .hasMessageContainingAll(floor + " has format version", "Upgrade");
  }

  private void editMarker(String pattern, String replacement) throws IOException {
    Path marker = dir.resolve("job.marker");
    String text = Files.readString(marker);
    assertThat(text).containsPattern(pattern);
    Files.writeString(marker, text.replaceFirst(pattern, replacement));
  }
}
