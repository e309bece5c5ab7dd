package dev.soloist.jobrunr;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.util.Arrays;
import java.util.Date;
import java.util.stream.IntStream;
import org.jobrunr.jobs.JobDetails;
import org.jobrunr.jobs.JobParameter;
import org.junit.jupiter.api.Test;

class NameTemplateTest {
  record Order(Customer customer) {}

  static class Customer {
    final String region = "eu";

    public int getId() {
      return 17;
    }

    public boolean isActive() {
      return true;
    }
  }

  private static String fill(String template, Object... arguments) {
    return new NameTemplate(template)
        .fill(
            new JobDetails(
                "Jobs",
                null,
                "run",
                Arrays.stream(arguments).map(a -> new JobParameter(Object.class, a)).toList()));
  }

  @Test
  void propertiesComeFromAccessorsGettersAndFields() {
    assertThat(
            fill("%0.customer.id/%0.customer.active/%0.customer.region", new Order(new Customer())))
        .isEqualTo("17/true/eu");
  }

  @Test
  void argumentTextStaysText() {
    assertThat(fill("%0-%1.-100%%", "%1 $1 \\ é", "b")).isEqualTo("%1 $1 \\ é-b.-100%");
  }

  @Test
  void tenthArgumentIsNotTheFirstFollowedByAZero() {
    assertThat(fill("%10", IntStream.rangeClosed(100, 110).boxed().toArray())).isEqualTo("110");
  }

  @Test
  void nullsShareOneName() {
    assertThat(fill("%0-%1.customer.id", null, new Order(null))).isEqualTo("null-null");
  }

  @Test
  void dateDoesNotDependOnTheServersZone() {
    assertThat(fill("%0", Date.from(Instant.EPOCH))).isEqualTo("1970-01-01T00:00:00Z");
  }

  @Test
  void valueThatPrintsItsIdentityIsRefused() {
    assertThatThrownBy(() -> fill("%0", new Customer())).hasMessageContaining("as in %0.id");
    assertThatThrownBy(() -> fill("%0", new int[] {1}, 2)).hasMessageContaining("int[] has no");
  }

  @Test
  void unknownPropertyIsRefused() {
    assertThatThrownBy(() -> fill("%0.custmer", new Order(null)))
        .hasMessageContainingAll("custmer", "no such accessor or field");
  }
}
