package dev.soloist.file;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.jna.NativeLibrary;
import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.spi.Renewal;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The store against the real {@code flock(1)}. */
@EnabledOnOs(OS.LINUX)
class FlockTest {
  private static final LockOptions SHARED = LockOptions.defaults().shared();
  private static final String MODES =
      """
      exclusive, --exclusive, false
      exclusive, --shared,    false
      shared,    --exclusive, false
      shared,    --shared,    true
      1,         --shared,    false
      3,         --exclusive, false
      3,         --shared,    true
      """;

  @TempDir Path dir;
  private final List<Process> scripts = new ArrayList<>();
  private String url;
  private Locker locker;

  @BeforeEach
  void open() {
    url = "file:" + dir.toUri().getRawPath() + "?flock=true";
    locker = Locker.open(url);
  }

  @AfterEach
  void close() {
    scripts.forEach(script -> script.destroyForcibly().onExit().join());
    locker.close();
  }

  /** Returns the only process that has the lock, which it keeps until its input ends. */
  private Process scriptHolding(String name, String flag) throws IOException {
    Process script =
        new ProcessBuilder(
                "flock", "--no-fork", flag, fileOf(name).toString(), "sh", "-c", "echo in; read x")
            .start();
    scripts.add(script);
    assertThat(script.inputReader().readLine()).isEqualTo("in");
    return script;
  }

  private boolean scriptGets(String name, String flag) throws Exception {
    int code =
        new ProcessBuilder("flock", "-n", "-E", "75", flag, fileOf(name).toString(), "true")
            .start()
            .waitFor();
    assertThat(code).isIn(0, 75);
    return code == 0;
  }

  private Path fileOf(String name) {
    return dir.resolve(name + ".lock");
  }

  private static LockOptions options(String mode) {
    return switch (mode) {
      case "exclusive" -> LockOptions.defaults();
      case "shared" -> SHARED;
      default -> LockOptions.defaults().withPermits(Integer.parseInt(mode));
    };
  }

  private List<Path> descriptorsOf(String name) throws IOException {
    Path file = fileOf(name).toRealPath();
    try (Stream<Path> all = Files.list(Path.of("/proc/self/fd"))) {
      return all.filter(descriptor -> file.equals(targetOf(descriptor))).toList();
    }
  }

  private static Path targetOf(Path link) {
    try {
      return Files.readSymbolicLink(link);
    } catch (IOException closedMeanwhile) {
      return link;
    }
  }

  @ParameterizedTest
  @CsvSource(textBlock = MODES)
  void scriptSeesAHolder(String mode, String flag, boolean together) throws Exception {
    try (Lease lease = locker.acquire("export", options(mode))) {
      assertThat(scriptGets("export", flag)).isEqualTo(together);
    }
    assertThat(scriptGets("export", "--exclusive")).isTrue();
    assertThat(descriptorsOf("export")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(textBlock = MODES)
  void holderSeesAScript(String mode, String flag, boolean together) throws Exception {
    scriptHolding("export", flag);

    assertThat(locker.tryAcquire("export", options(mode)).isPresent()).isEqualTo(together);
    locker.close();
    assertThat(descriptorsOf("export")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"Billing", "com.acme.Jobs.bill", "tenant:42", "nul"})
  void fileIsNamedAsAScriptWouldNameIt(String name) throws Exception {
    try (Lease lease = locker.acquire(name)) {
      assertThat(scriptGets(name, "--shared")).isFalse();
    }
  }

  @Test
  void nameThatIsNoFileNameStaysInTheFolder() throws Exception {
    try (Lease lease = locker.acquire("../up")) {
      assertThat(scriptGets(FileNames.stem("../up"), "--shared")).isFalse();
    }
  }

  @Test
  void waiterGetsTheLockOfAKilledScript() throws Exception {
    Process script = scriptHolding("export", "--exclusive");
    LockOptions patient = LockOptions.defaults().withWait(Steps.PATIENCE);
    CompletableFuture<Lease> waiter =
        CompletableFuture.supplyAsync(() -> locker.acquire("export", patient));
    assertThat(locker.tryAcquire("export")).isEmpty();

    script.destroyForcibly();

    assertThat(waiter.get().isHeld()).isTrue();
  }

  @Test
  void scriptGetsTheLockOfAKilledHolderWhoseChildLivesOn() throws Exception {
    try (Replica holder = new Replica(url)) {
      assertThat(holder.take("export a")).isPositive();
      Path pid = dir.resolve("pid");
      assertThat(holder.ask("spawn " + pid)).isEqualTo("0");
      ProcessHandle child =
          ProcessHandle.of(Long.parseLong(Files.readString(pid).strip())).orElseThrow();
      try {
        assertThat(scriptGets("export", "--shared")).isFalse();

        holder.kill();

        assertThat(scriptGets("export", "--exclusive")).isTrue();
        assertThat(child.isAlive()).isTrue();
      } finally {
        child.destroyForcibly();
      }
    }
  }

  /** The JDK closes descriptors in its own children, but native code need not. */
  static int spawnNatively(String pidFile) {
    return NativeLibrary.getInstance("c")
        .getFunction("system")
        .invokeInt(new Object[] {"sleep 120 >/dev/null 2>&1 & echo $! >'" + pidFile + "'"});
  }

  @Test
  void readerThatLeavesDropsNeitherLockOfAnother() throws Exception {
    try (Replica withoutFlock = new Replica("file:" + dir.toUri().getRawPath());
        Lease first = locker.acquire("export", SHARED)) {
      for (int i = 0; i < 10; i++) {
        locker.acquire("export", SHARED).close();
      }

      assertThat(withoutFlock.take("export a")).isZero();
      assertThat(scriptGets("export", "--exclusive")).isFalse();
      assertThat(descriptorsOf("export")).hasSize(3);
    }
    assertThat(descriptorsOf("export")).isEmpty();
  }

  @Test
  void holderIsToldWhenAScriptDeletesTheFile() throws IOException {
    try (FolderStore store = Steps.open(url)) {
      Steps.take(store, "Billing", "a");
      Files.delete(fileOf("Billing"));

      assertThat(
              store.renew(List.of(new Renewal("Billing", "a", Steps.LEASE, Duration.ZERO))).gone())
          .containsExactly("a");
    }
  }

  @Test
  void fileThatCannotBeLockedIsAFailureAndLeavesTheNameFree() throws IOException {
    Files.createDirectory(fileOf("Billing"));
    assertThatThrownBy(() -> locker.tryAcquire("Billing"))
        .isInstanceOf(LockStoreException.class)
        .hasMessageContaining("not a regular file");

    Files.delete(fileOf("Billing"));
    await().until(() -> locker.tryAcquire("Billing").isPresent());
  }

  @Test
  void withoutJnaOnlyFlockIsRefused() throws Exception {
    URL[] path =
        Stream.of(Locker.class, FileLockStore.class)
            .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
            .toArray(URL[]::new);
    try (URLClassLoader bare = new URLClassLoader(path, null)) {
      var open = bare.loadClass(Locker.class.getName()).getMethod("open", String.class);

      assertThatThrownBy(() -> open.invoke(null, url))
          .cause()
          .hasMessageContaining("net.java.dev.jna:jna");
      try (AutoCloseable plain =
          (AutoCloseable) open.invoke(null, url.replace("=true", "=false"))) {
        open.getDeclaringClass().getMethod("acquire", String.class).invoke(plain, "export");
        assertThat(locker.tryAcquire("export")).isEmpty();
      }
    }
  }
}
