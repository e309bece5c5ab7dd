package dev.soloist.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.soloist.testkit.BrokenStore.Fault;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/**
 * The kit must be able to fail: it is run here, through JUnit, against stores with known faults.
 */
class BrokenStoresTest {
  private static final String FAULT = "fault";
  private static final String MODEL = "randomOperationsMatchTheModel";

  /** The contract, on the store that the launcher's configuration names. */
  static class Contract extends LockStoreContract {
    private Optional<String> fault;

    @RegisterExtension
    final BeforeEachCallback readFault =
        context -> fault = context.getConfigurationParameter(FAULT);

    @Override
    protected String url() {
      assumeTrue(fault.isPresent(), "only BrokenStoresTest runs this class");
      return "broken:?fault=" + fault.get();
    }
  }

  @Test
  void releaseWithoutAnOwnerCheckIsCaught() {
    assertCaughtBy(
        Fault.RELEASE_WITHOUT_OWNER_CHECK,
        "releaseByAStrangerChangesNothing",
        "repeatedReleaseLeavesTheSuccessorAlone",
        "lateReleaseByAnExpiredHolderLeavesTheSuccessorAlone",
        MODEL);
  }

  @Test
  void tokenThatRepeatsIsCaught() {
    assertCaughtBy(
        Fault.TOKEN_THAT_REPEATS,
        "tokensRiseInEveryModeAndAcrossModes",
        "contendedCounterLosesNoUpdate",
        MODEL);
  }

  @Test
  void claimThatIsNotAtomicIsCaughtThoughItIsRightWithoutARace() {
    assertThat(failures(Fault.CLAIM_THAT_IS_NOT_ATOMIC, "claimedFiringAndOlderOnesAreRefused"))
        .isEmpty();
    assertCaughtBy(Fault.CLAIM_THAT_IS_NOT_ATOMIC, "racingClaimsHaveOneWinnerPerFiring");
  }

  @Test
  void ignoredMinimumHoldIsCaught() {
    assertCaughtBy(
        Fault.MINIMUM_HOLD_IGNORED, "keptHolderBlocksTheNameAfterItsStoreIsClosed", MODEL);
  }

  private static void assertCaughtBy(Fault fault, String... tests) {
    assertThat(failures(Fault.NONE, tests)).as("failures without the fault").isEmpty();
    assertThat(failures(fault, tests))
        .containsOnlyKeys(tests)
        .allSatisfy((test, failure) -> assertThat(failure).isInstanceOf(AssertionError.class));
  }

  private static Map<String, Throwable> failures(Fault fault, String... tests) {
    SummaryGeneratingListener listener = new SummaryGeneratingListener();
    LauncherFactory.create()
        .execute(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(
                    Stream.of(tests)
                        .map(
                            test ->
                                DiscoverySelectors.selectMethod(
                                    Contract.class, test, Fixture.class))
                        .toList())
                .configurationParameter(FAULT, fault.name())
                .build(),
            listener);
    TestExecutionSummary summary = listener.getSummary();
    assertThat(summary.getTestsSucceededCount() + summary.getTestsFailedCount())
        .isEqualTo(tests.length);
    return summary.getFailures().stream()
        .collect(
            Collectors.toMap(
                failure ->
                    ((MethodSource) failure.getTestIdentifier().getSource().orElseThrow())
                        .getMethodName(),
                TestExecutionSummary.Failure::getException));
  }
}
