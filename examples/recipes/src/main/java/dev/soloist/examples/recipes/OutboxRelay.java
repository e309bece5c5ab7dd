package dev.soloist.examples.recipes;

import dev.soloist.Lease;
import dev.soloist.spring.scheduling.Leader;
import org.springframework.stereotype.Component;

@Component
class OutboxRelay {
  @Leader(name = "outbox")
  void relay(Lease lease) throws InterruptedException {
    while (lease.isHeld()) {
      System.out.println("Relaying with token " + lease.token());
      Thread.sleep(1000);
    }
  }
}
