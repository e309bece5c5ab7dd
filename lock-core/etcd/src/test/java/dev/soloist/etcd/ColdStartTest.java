package dev.soloist.etcd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Splitter;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.soloist.Locker;
import dev.soloist.servers.EtcdServer;
import dev.soloist.servers.TcpProxy;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.StoreUrl;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A JVM that has loaded none of gRPC yet, played by a class loader of its own. */
class ColdStartTest {
  @AutoClose private static final EtcdServer SERVER = EtcdServer.launch();

  @Test
  void slowClassLoadingDoesNotUseUpTheTimeout() throws Exception {
    assertThat(lockInAColdJvm(SERVER.url() + "?timeout=3s", Duration.ofMillis(5))).isTrue();
  }

  @Test
  void silentServerStillTimesOut() {
    try (TcpProxy link = TcpProxy.to(SERVER)) {
      link.silent();
      assertThatThrownBy(() -> lockInAColdJvm(link.url() + "?timeout=300ms", Duration.ZERO))
          .hasMessageContaining("timeout of 300 ms");
    }
  }

  @SuppressWarnings("unchecked") // the class is FirstLock, from another loader
  private static boolean lockInAColdJvm(String url, Duration perClass) throws Exception {
    // Not closed, since gRPC's threads still load classes as they end.
    SlowLoader loader = new SlowLoader();
    Thread thread = Thread.currentThread();
    ClassLoader before = thread.getContextClassLoader();
    thread.setContextClassLoader(loader);
    try {
      Object first = loader.loadClass(FirstLock.class.getName()).getConstructor().newInstance();
      return ((BiPredicate<String, Runnable>) first).test(url, () -> loader.perClass = perClass);
    } finally {
      loader.perClass = Duration.ZERO;
      thread.setContextClassLoader(before);
    }
  }

  /** Makes a store, says so, and then takes a lock. */
  public static final class FirstLock implements BiPredicate<String, Runnable> {
    @Override
    public boolean test(String url, Runnable storeMade) {
      try (LockStore store = LockStore.open(StoreUrl.parse(url))) {
        storeMade.run();
        try (Locker locker = Locker.builder(store).build()) {
          return locker.tryAcquire("lock").isPresent();
        }
      }
    }
  }

  private static final class SlowLoader extends URLClassLoader {
    volatile Duration perClass = Duration.ZERO;

    SlowLoader() throws IOException {
      super(classPath(), ClassLoader.getPlatformClassLoader());
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
      Uninterruptibles.sleepUninterruptibly(perClass);
      return super.findClass(name);
    }

    private static URL[] classPath() throws IOException {
      List<URL> urls = new ArrayList<>();
      String entries = System.getProperty("java.class.path");
      for (String entry : Splitter.on(File.pathSeparator).split(entries)) {
        urls.add(Path.of(entry).toUri().toURL());
      }
      return urls.toArray(URL[]::new);
    }
  }
}
