package dev.soloist.examples.shop;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.scheduling.annotation.EnableScheduling;

/** The service. Start as many instances as you like. */
@SpringBootApplication
@EnableScheduling
public class Shop {
  /** Starts one instance. */
  public static void main(String[] arguments) {
    SpringApplication.run(Shop.class, arguments);
  }
}
