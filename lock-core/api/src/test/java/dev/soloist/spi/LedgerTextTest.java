package dev.soloist.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.LockMode;
import dev.soloist.LockStoreException;
import dev.soloist.Owner;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class LedgerTextTest {
  private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");

  private static Ledger busyLedger() {
    Ledger ledger = new Ledger("a=b é");
    for (int i = 1; i <= 2; i++) {
      Claim claim =
          new Claim("0 0 * * * *", NOW.plusSeconds(i), Duration.ZERO, Duration.ofMinutes(5), 1);
      ledger.grant(request("h" + i, LockMode.permits(2), claim), NOW, i, i == 1, "pid=7");
    }
    ledger.refusal(request("writer", LockMode.EXCLUSIVE, null), NOW);
    ledger.job().setPaused(true);
    return ledger;
  }

  private static AcquireRequest request(String id, LockMode mode, Claim claim) {
    return new AcquireRequest(
        "a=b é",
        id,
        mode,
        new Owner("host", 7, "node", "trace"),
        Duration.ofSeconds(30),
        Duration.ofSeconds(60),
        true,
        claim);
  }

  @Test
  void everythingSurvivesARoundTrip() {
    Ledger ledger = busyLedger();
    Ledger read = LedgerText.read(LedgerText.write(ledger), "record");
    assertThat(read.status()).isEqualTo(ledger.status());
    assertThat(read.seats()).isEqualTo(ledger.seats()).hasSize(2);
    assertThat(read.waiters()).isEqualTo(ledger.waiters()).hasSize(1);
    assertThat(read.job().replacedRuns()).isEqualTo(ledger.job().replacedRuns()).hasSize(1);
    assertThat(read.lastToken()).isEqualTo(2);
    assertThat(read.changed()).isFalse();
  }

  @Test
  void aRecordThatIsCutOffAnywhereIsRefused() {
    String text = LedgerText.write(busyLedger());
    for (int length = 0; length < text.length(); length++) {
      String cut = text.substring(0, length);
      assertThatThrownBy(() -> LedgerText.read(cut, "record"))
          .isInstanceOf(LockStoreException.class);
    }
  }

  @Test
  void aLaterFormatAsksForAnUpgrade() {
    assertThatThrownBy(() -> LedgerText.read("format=2\n{}", "record"))
        .hasMessageContaining("version '2'")
        .hasMessageContaining("Upgrade");
  }
}
