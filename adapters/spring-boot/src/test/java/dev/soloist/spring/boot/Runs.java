package dev.soloist.spring.boot;

import dev.soloist.Lease;
import dev.soloist.LockMode;
import dev.soloist.Locker;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.context.ApplicationContext;

/** What jobs saw as they ran: the name of their lease, or "unguarded". */
final class Runs {
  final List<String> names = new CopyOnWriteArrayList<>();
  final Map<String, LockMode> modes = new ConcurrentHashMap<>();
  private final Locker locker;

  Runs(Locker locker) {
    this.locker = locker;
  }

  void record(String job) {
    Optional<String> lease = Lease.current().map(Lease::name);
    lease.ifPresent(name -> modes.put(name, locker.admin().inspect(name).holders().get(0).mode()));
    names.add(lease.orElse(job + " unguarded"));
  }

  /** Waits for that many runs. */
  static Runs of(ApplicationContext context, int count) {
    Runs runs = context.getBean(Runs.class);
    BootFixture.eventually(() -> runs.names.size() >= count);
    return runs;
  }
}
