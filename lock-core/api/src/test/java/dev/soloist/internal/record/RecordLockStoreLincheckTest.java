package dev.soloist.internal.record;

import static org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt.forClasses;

import dev.soloist.Outcome;
import dev.soloist.internal.memory.MemoryRecords;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.Ledger;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.RecordStore;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import org.jetbrains.lincheck.datastructures.BooleanGen;
import org.jetbrains.lincheck.datastructures.IntGen;
import org.jetbrains.lincheck.datastructures.ManagedStrategyGuarantee;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Param;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** However the steps of two replicas interleave, their answers are those of some serial order. */
@Tag("lincheck")
@Param(name = "holder", gen = IntGen.class, conf = "0:2")
@Param(name = "flag", gen = BooleanGen.class)
public class RecordLockStoreLincheckTest {
  private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");

  private final RecordStore records = new MemoryRecords(Clock.fixed(NOW, ZoneOffset.UTC));
  private final List<LockStore> replicas =
      List.of(
          new RecordLockStore(records, Duration.ofSeconds(5), () -> 0),
          new RecordLockStore(records, Duration.ofSeconds(5), () -> 0));

  @Operation
  public String acquire(@Param(name = "holder") int holder, @Param(name = "flag") boolean job) {
    String id = "id-" + holder;
    AcquireResult result =
        replicas.get(holder % 2).acquire(job ? Requests.job("a", id, NOW) : Requests.lock("a", id));
    return result instanceof AcquireResult.Granted granted
        ? "token " + granted.token()
        : result.getClass().getSimpleName();
  }

  @Operation
  public boolean release(@Param(name = "holder") int holder, @Param(name = "flag") boolean ran) {
    return replicas
        .get(holder % 2)
        .release(Requests.release("a", "id-" + holder, ran ? Outcome.SUCCEEDED : null));
  }

  @Operation
  public int evict() {
    return replicas.get(0).evict("a");
  }

  @Test
  void stepsAreLinearizable() {
    // These work on one thread's own objects, and their loops over text would pass for spinning.
    ManagedStrategyGuarantee unshared =
        forClasses(StoredLedger.class.getName(), Ledger.class.getName(), Requests.class.getName())
            .allMethods()
            .ignore();
    new ModelCheckingOptions()
        .addGuarantee(unshared)
        .iterations(5)
        .invocationsPerIteration(15)
        .actorsBefore(1)
        .actorsPerThread(2)
        .actorsAfter(2)
        // The first run also rewrites classes, which on a busy machine would pass for a hang.
        .invocationTimeout$lincheck(Duration.ofMinutes(2).toMillis())
        .check(getClass());
  }
}
