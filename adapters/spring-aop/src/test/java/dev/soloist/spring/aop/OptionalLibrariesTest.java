package dev.soloist.spring.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Lease;
import dev.soloist.Locker;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.util.ClassUtils;

class OptionalLibrariesTest {
  @EnableDistributedLocks
  static class Service {
    @DistributedLock(key = "now")
    public String now() {
      return Lease.current().orElseThrow().name();
    }

    @DistributedLock(key = "later")
    public CompletableFuture<String> later() {
      return CompletableFuture.completedFuture(Lease.current().orElseThrow().name());
    }
  }

  public static class Main implements Callable<String> {
    @Override
    public String call() {
      try (var context = new AnnotationConfigApplicationContext()) {
        context.registerBean(Locker.class, () -> Locker.open("memory:"));
        context.register(Service.class);
        context.refresh();
        Service service = context.getBean(Service.class);
        return service.now() + " " + service.later().join();
      }
    }
  }

  @Test
  void springContextAloneIsEnough() throws Exception {
    List<URL> kept = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      File file = new File(entry);
      if (!file.getName().matches("(reactor|reactive|spring-tx|spring-jdbc|aspectj|mockito).*")) {
        kept.add(file.toURI().toURL());
      }
    }
    ClassLoader before = Thread.currentThread().getContextClassLoader();
    try (var bare =
        new URLClassLoader(kept.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      ClassUtils.overrideThreadContextClassLoader(bare);
      for (String absent :
          List.of(
              "reactor.core.publisher.Mono",
              "org.springframework.transaction.TransactionManager")) {
        assertThatThrownBy(() -> bare.loadClass(absent)).isInstanceOf(ClassNotFoundException.class);
      }
      Object main = bare.loadClass(Main.class.getName()).getConstructor().newInstance();
      assertThat(((Callable<?>) main).call()).isEqualTo("now later");
    } finally {
      Thread.currentThread().setContextClassLoader(before);
    }
  }
}
