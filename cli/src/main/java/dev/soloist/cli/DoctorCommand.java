package dev.soloist.cli;

import dev.soloist.Finding;
import dev.soloist.LockAdmin;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

@Command(
    name = "doctor",
    description =
        "Checks the store: reachability, round-trip time, clock offset, privileges and set-up. Exits 69 if locks would not work.",
    footer = "%nExample:%n  soloist doctor --store redis://localhost:6379")
final class DoctorCommand implements Callable<Integer> {
  private final Context context;

  DoctorCommand(Context context) {
    this.context = context;
  }

  @Override
  public Integer call() {
    List<Finding> findings = context.withAdmin(LockAdmin::diagnose);
    context
        .terminal()
        .table(
            List.of("CHECK", "RESULT", "DETAIL"),
            findings.stream()
                .map(
                    each ->
                        List.of(
                            each.check(),
                            each.severity().name().toLowerCase(Locale.ROOT),
                            each.detail()))
                .toList());
    return findings.stream().anyMatch(each -> each.severity() == Finding.Severity.ERROR)
        ? Exit.STORE_FAILED
        : Exit.OK;
  }
}
