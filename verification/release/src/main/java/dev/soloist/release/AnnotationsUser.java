package dev.soloist.release;

import dev.soloist.Locker;
import dev.soloist.micrometer.LockMeters;
import dev.soloist.spring.aop.DistributedLock;
import dev.soloist.spring.aop.EnableDistributedLocks;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

@EnableDistributedLocks
class AnnotationsUser {
  static class Payments {
    @DistributedLock(key = "payment")
    public void pay() {
      Proof.job();
    }
  }

  public static void main(String[] args) {
    LockMeters meters = new LockMeters(new SimpleMeterRegistry());
    AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    context.registerBean(Locker.class, () -> Locker.builder(args[0]).listener(meters).build());
    context.register(AnnotationsUser.class, Payments.class);
    context.refresh();
    context.getBean(Payments.class).pay();
    Proof.exit();
  }
}
