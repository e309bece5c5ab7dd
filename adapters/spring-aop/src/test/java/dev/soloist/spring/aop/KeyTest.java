package dev.soloist.spring.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.soloist.Lease;
import dev.soloist.LockEvent;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.annotation.AliasFor;

class KeyTest extends Application {
  record Order(long id, List<String> items) {}

  static class Payments {
    @DistributedLock(key = "${key}")
    public String pay(Object orderId, Order order) {
      return held();
    }
  }

  private static final Order ORDER = new Order(7, List.of("tea", "jam"));

  private static String held() {
    return Lease.current().orElseThrow().name();
  }

  private Payments withKey(String key) {
    properties.put("key", key);
    properties.put("region", "eu");
    context.registerBean("tenant", UUID.class, () -> new UUID(0, 1));
    return start(Payments.class);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          payments                                       | payments
          queue #1                                       | queue #1
          ${region}-${missing:all}                       | eu-all
          "#{'payment-' + #orderId}"                     | payment-42
          payment-#{#orderId}                            | payment-42
          ${region}-#{#p0}-#{#a1.id}                     | eu-42-7
          "#{#order.items().?[length() > 2][0]}"         | tea
          "#{@tenant.leastSignificantBits}/#{#orderId + 1}" | 1/43
          """)
  void aKeyIsTextPlaceholdersAndExpressions(String key, String expected) {
    assertThat(withKey(key).pay(42, ORDER)).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"p-#{#orderId}", "#{'p-' + #orderId}"})
  void anArgumentIsNeverEvaluated(String key) {
    Payments payments = withKey(key);
    for (String text : List.of("#{1 + 1}", "${region}", "' + #order.id + '", "T(Math).PI")) {
      assertThat(payments.pay(text, ORDER)).isEqualTo("p-" + text);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"#{#orderId}", "p-#{#orderId}", "#{'p-' + #orderId}"})
  void aValueThatIdentifiesNothingFailsTheCall(String key) {
    Payments payments = withKey(key);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> payments.pay(null, ORDER))
        .withMessageContainingAll("Payments.pay()", "null");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> payments.pay(new Object(), ORDER))
        .withMessageContaining("has no toString()");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> payments.pay("a\nb", ORDER))
        .withMessageContaining("control characters");
  }

  @ParameterizedTest
  @ValueSource(strings = {"#{#orderId}", "p-#{#orderId}", "#{#order.id + '-' + #orderId}"})
  void anEmptyPartFailsTheCall(String key) {
    Payments payments = withKey(key);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> payments.pay("", ORDER))
        .withMessageContaining("is empty");
  }

  @Test
  void aDateGivesTheSameKeyInEveryTimeZone() {
    Date date = Date.from(Instant.parse("2030-01-02T03:04:05Z"));

    assertThat(withKey("p-#{#orderId}").pay(date, ORDER)).isEqualTo("p-2030-01-02T03:04:05Z");
  }

  @Test
  void aKeyMayGiveNullAMeaning() {
    assertThat(withKey("p-#{#orderId ?: 'none'}").pay(null, ORDER)).isEqualTo("p-none");
  }

  @ParameterizedTest
  @CsvSource({"payments, payments", "p-#{#orderId}, KeyTest.Payments.pay"})
  void theLabelDoesNotVaryWithTheArguments(String key, String label) {
    withKey(key).pay(42, ORDER);
    until(() -> !events.isEmpty());
    assertThat(events).extracting(LockEvent::label).allMatch(each -> each.get().equals(label));
  }

  interface Handler<T> {
    @DistributedLock(key = "#{#message}")
    String handle(T message);
  }

  static class TextHandler implements Handler<String> {
    @Override
    public String handle(String text) {
      return held();
    }
  }

  @Test
  @SuppressWarnings("unchecked")
  void anInterfacesAnnotationUsesItsOwnParameterNames() {
    refresh(TextHandler.class);
    assertThat(context.getBean(Handler.class).handle("hello")).isEqualTo("hello");
  }

  @Retention(RetentionPolicy.RUNTIME)
  @DistributedLock(key = "", waitTime = "1s")
  @interface Patient {
    @AliasFor(annotation = DistributedLock.class, attribute = "key")
    String value();
  }

  static class Composed {
    @Patient("c-#{#id}")
    String run(int id) {
      return held();
    }
  }

  @Test
  void aComposedAnnotationWorks() {
    assertThat(start(Composed.class).run(3)).isEqualTo("c-3");
  }
}
