package dev.soloist.dashboard;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;

/** An application that has only what its class path brings. */
@EnableAutoConfiguration
class PlainApplication {
  public static void main(String[] args) {
    SpringApplication.run(PlainApplication.class, args);
  }
}
