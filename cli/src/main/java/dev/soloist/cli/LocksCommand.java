package dev.soloist.cli;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import dev.soloist.Holder;
import dev.soloist.LockAdmin;
import dev.soloist.LockStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Command;

@Command(
    name = "locks",
    description = "Lists the locks that are held, one row per holder.",
    footerHeading = "%nExamples:%n",
    footer = {"  soloist locks", "  soloist locks payment-17 --json"})
final class LocksCommand extends Listing {

  LocksCommand(Context context) {
    super(context);
  }

  @Override
  Stream<LockStatus> all(LockAdmin admin) {
    return admin.locks();
  }

  @Override
  List<String> heading() {
    return List.of("NAME", "MODE", "HOLDER", "AGE", "EXPIRES IN", "TOKEN");
  }

  @Override
  List<List<String>> rows(LockStatus status, Instant now) {
    return status.holders().stream()
        .map(
            holder ->
                List.of(
                    status.name(),
                    holder.mode() + (holder.released() ? " (min hold)" : ""),
                    holder.owner().toString(),
                    Formats.duration(Duration.between(holder.acquiredAt(), now)),
                    holder.expiresAt() == null
                        ? "-"
                        : Formats.duration(Duration.between(now, holder.expiresAt())),
                    String.valueOf(holder.token())))
        .toList();
  }

  @Override
  JsonObject json(LockStatus status, Instant now) {
    JsonArray holders = new JsonArray();
    for (Holder holder : status.holders()) {
      JsonObject each = new JsonObject();
      each.addProperty("mode", holder.mode().toString());
      each.addProperty("token", holder.token());
      each.add("owner", Formats.owner(holder.owner()));
      each.addProperty("acquiredAt", Formats.instant(holder.acquiredAt()));
      each.addProperty(
          "ageMillis", Math.max(0, Duration.between(holder.acquiredAt(), now).toMillis()));
      each.addProperty("expiresAt", Formats.instant(holder.expiresAt()));
      each.addProperty("released", holder.released());
      holders.add(each);
    }
    JsonObject lock = new JsonObject();
    lock.addProperty("name", status.name());
    lock.add("holders", holders);
    return lock;
  }
}
