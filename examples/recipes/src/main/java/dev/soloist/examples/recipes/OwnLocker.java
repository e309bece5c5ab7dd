package dev.soloist.examples.recipes;

import dev.soloist.Locker;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;

class OwnLocker {
  @Bean
  Locker locker(@Value("${soloist.url}") String url) {
    return Locker.builder(url).nodeName("billing-service").build();
  }
}
