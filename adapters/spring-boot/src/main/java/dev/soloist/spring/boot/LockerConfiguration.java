package dev.soloist.spring.boot;

import static java.util.Objects.requireNonNullElse;

import dev.soloist.JobOptions;
import dev.soloist.LockListener;
import dev.soloist.LockOptions;
import dev.soloist.LockStoreException;
import dev.soloist.LockTracer;
import dev.soloist.Locker;
import dev.soloist.LockerBuilder;
import dev.soloist.MemoryLockStore;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.Settings;
import java.lang.System.Logger.Level;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** Makes the locker, unless the application has one. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnMissingBean(Locker.class)
@Import({StoreConfiguration.class, TelemetryConfiguration.class})
final class LockerConfiguration {
  static final String LOCKER = "soloistLocker";

  @Bean(LOCKER)
  Locker soloistLocker(
      PropertyReader reader,
      Stores stores,
      BeanFactory beans,
      ObjectProvider<LockListener> listeners,
      ObjectProvider<LockTracer> tracer) {
    SoloistProperties properties = reader.properties();
    LockOptions defaults =
        SetupException.blaming("soloist.defaults", properties.defaults()::toOptions);
    Duration drain =
        SetupException.blaming(
            "soloist.drain-timeout", () -> Settings.duration("it", properties.drainTimeout()));
    String node = requireNonNullElse(properties.nodeName(), "").strip();
    if (!node.isEmpty()) {
      SetupException.blaming("soloist.node-name", () -> Settings.name("it", node));
    }
    List<LockListener> allListeners = listeners.orderedStream().toList();
    LockTracer theTracer = tracer.getIfAvailable();
    Clock memoryClock = Stores.memoryClock(beans);

    // From here on, nothing may fail without closing the store.
    LockStore store = stores.open();
    LockerBuilder builder =
        Locker.builder(store)
            .clock(store instanceof MemoryLockStore ? memoryClock : Clock.systemUTC())
            .defaults(defaults)
            .drainTimeout(drain)
            .checkOnStart(properties.checkOnStart());
    allListeners.forEach(builder::listener);
    if (theTracer != null) {
      builder.tracer(theTracer);
    }
    if (!node.isEmpty()) {
      builder.nodeName(node);
    }
    Locker locker = build(builder);
    SoloistAutoConfiguration.LOG.log(Level.INFO, "Locks are kept in " + locker.admin().describe());
    return locker;
  }

  private static Locker build(LockerBuilder builder) {
    try {
      return builder.build();
    } catch (LockStoreException e) {
      throw new SetupException(
          "The lock store cannot be used: " + SetupException.sentence(e),
          "Check its address and credentials. To start without it, and have locked work fail until"
              + " it answers, set soloist.check-on-start=false.",
          e);
    }
  }

  /** Options that contradict each other would otherwise show only at the first lock. */
  @Bean
  SmartInitializingSingleton soloistDefaultsCheck(Locker locker) {
    return () ->
        SetupException.blaming(
            "soloist.defaults",
            () -> {
              locker.jobs().validate("defaults", JobOptions.defaults());
              return locker;
            });
  }
}
