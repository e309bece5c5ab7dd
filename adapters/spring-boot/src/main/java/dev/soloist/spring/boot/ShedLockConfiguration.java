package dev.soloist.spring.boot;

import dev.soloist.Locker;
import dev.soloist.shedlock.SoloistLockProvider;
import net.javacrumbs.shedlock.core.LockProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Gives ShedLock a provider, unless the application has one. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass({LockProvider.class, SoloistLockProvider.class})
final class ShedLockConfiguration {

  @Bean
  @ConditionalOnMissingBean(LockProvider.class)
  SoloistLockProvider soloistLockProvider(Locker locker) {
    return new SoloistLockProvider(locker);
  }
}
