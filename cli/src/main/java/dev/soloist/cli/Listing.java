package dev.soloist.cli;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import dev.soloist.LockAdmin;
import dev.soloist.LockStatus;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** A subcommand that prints names from the store, as a table or as JSON. */
abstract class Listing implements Callable<Integer> {
  private final Context context;

  @Parameters(paramLabel = "NAME", description = "Only these names. Default: all.")
  private List<String> names = new ArrayList<>();

  @Option(names = "--json", description = "Prints a JSON array.")
  private boolean json;

  Listing(Context context) {
    this.context = context;
  }

  abstract Stream<LockStatus> all(LockAdmin admin);

  abstract List<String> heading();

  /** Returns the table's rows for one name; none if it does not belong in this listing. */
  abstract List<List<String>> rows(LockStatus status, Instant now);

  abstract JsonObject json(LockStatus status, Instant now);

  @Override
  public final Integer call() {
    return context.withAdmin(this::print);
  }

  private int print(LockAdmin admin) {
    List<LockStatus> found =
        (names.isEmpty() ? all(admin) : names.stream().distinct().map(admin::inspect))
            .sorted(Comparator.comparing(LockStatus::name))
            .toList();
    // Records carry the store's time, so ages are right even where this host's clock is not.
    Instant now = admin.ping().orElseGet(Instant::now);
    if (json) {
      JsonArray array = new JsonArray();
      found.stream()
          .filter(status -> !rows(status, now).isEmpty())
          .forEach(status -> array.add(json(status, now)));
      context.terminal().json(array);
    } else {
      context
          .terminal()
          .table(heading(), found.stream().flatMap(status -> rows(status, now).stream()).toList());
    }
    return Exit.OK;
  }
}
