package dev.soloist.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StoreUrlTest {

  @Test
  void allPartsAreReadAndNoSecretIsShown() {
    StoreUrl url =
        StoreUrl.parse("Etcd://me:p@ss/w+rd%3F@one:1,[::1]/db?Stale_After=2m&password=hunter2");
    assertThat(url.user()).contains("me");
    assertThat(url.password()).contains("p@ss/w+rd?");
    assertThat(url.endpoints(9))
        .containsExactly(new StoreUrl.Endpoint("one", 1), new StoreUrl.Endpoint("::1", 9));
    assertThat(url.parameter("stale-after")).contains("2m");
    assertThat(url).hasToString("etcd://one:1,[::1]/db");
  }

  @ParameterizedTest
  @ValueSource(strings = {"file:/var/my locks", "file:///var/my%20locks?namespace=a"})
  void aPathNeedsNoHost(String text) {
    assertThat(StoreUrl.parse(text).path()).isEqualTo("/var/my locks");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "jdbc:postgresql://db/shop&user=app&password=hunter2",
        "jdbc:postgresql://db/shop;password=hunter2",
        "redis-sentinel://one/main&sentinel-password=hunter2?timeout=1s"
      })
  void parametersThatSlippedIntoThePathAreRefusedUnseen(String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> StoreUrl.parse(text))
        .withMessageContaining("?key=value")
        .withMessageNotContaining("hunter2");
  }

  @Test
  void anUnknownParameterIsNamedWithTheKnownOnes() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> StoreUrl.parse("etcd://one?cart=x").allowOnly("cert"))
        .withMessage("The etcd URL has no parameter cart; it takes namespace, timeout, cert");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "redis://one?namespace=shop?password=hunter2",
        "redis://one?namespace=shop;password=hunter2",
        "redis://one?timeout=5s password=hunter2",
        "redis://one?timeout=hunter2@two"
      })
  void aValueThatSwallowedASecretIsNotShown(String text) {
    StoreUrl url = StoreUrl.parse(text);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> assertThat(List.of(url.namespace(), url.timeout())).isEmpty())
        .withMessageContaining("put & between")
        .withMessageNotContaining("hunter2");
  }

  @Test
  void aSettingInAPathIsNotShown() {
    assertThat(StoreUrl.parse("file:/var/lock;password=hunter2")).hasToString("file:/var/lock");
  }
}
