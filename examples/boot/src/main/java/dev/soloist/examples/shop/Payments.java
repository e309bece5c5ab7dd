package dev.soloist.examples.shop;

import dev.soloist.LockBusyException;
import dev.soloist.spring.aop.DistributedLock;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** Charges each order once, however many requests ask for it, on whichever instances. */
@RestController
class Payments {
  private final JdbcClient jdbc;

  Payments(JdbcClient jdbc) {
    this.jdbc = jdbc;
  }

  @PostMapping("/orders/{orderId}/payment")
  @DistributedLock(key = "payment-#{#orderId}", waitTime = "30s")
  @Transactional(rollbackFor = Exception.class)
  public String pay(@PathVariable long orderId) throws InterruptedException {
    String paid = "select exists (select from charges where order_id = ?)";
    if (jdbc.sql(paid).param(orderId).query(Boolean.class).single()) {
      return "already paid";
    }
    Thread.sleep(50); // Here a real shop calls its payment provider.
    jdbc.sql("insert into charges (order_id) values (?)").param(orderId).update();
    return "charged";
  }

  @ExceptionHandler(LockBusyException.class)
  @ResponseStatus(HttpStatus.CONFLICT)
  String inProgress() {
    return "in progress";
  }
}
