package dev.soloist.postgres;

import dev.soloist.Holder;
import dev.soloist.LockMode;
import dev.soloist.LockStatus;
import dev.soloist.Outcome;
import dev.soloist.Owner;
import dev.soloist.RunRecord;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.Settings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Reads what the functions in {@code schema.sql} return. */
final class Replies {
  private Replies() {}

  static AcquireResult acquired(String reply, Duration validFor) {
    int newline = reply.indexOf('\n');
    Fields fields = new Fields(newline < 0 ? reply : reply.substring(0, newline));
    return switch (fields.text()) {
      case "granted" -> new AcquireResult.Granted(fields.number(), validFor, fields.integer());
      case "busy" -> {
        boolean queued = fields.flag();
        Holder holder = newline < 0 ? null : holder(reply.substring(newline + 1));
        yield new AcquireResult.Busy(holder, fields.optionalDuration(), queued);
      }
      case "permits" -> new AcquireResult.PermitsDiffer(LockMode.parse(fields.text()).limit());
      case "claimed" -> new AcquireResult.AlreadyClaimed(fields.time());
      case "early" -> new AcquireResult.NotDue(fields.duration());
      case "ahead" -> new AcquireResult.TooFarAhead(fields.time());
      case "paused" -> new AcquireResult.Paused();
      default -> throw new IllegalArgumentException("unknown answer " + Settings.quote(reply));
    };
  }

  static List<LockStatus> statuses(String reply) {
    List<LockStatus> statuses = new ArrayList<>();
    for (String block : ("\n" + reply).split("\nname\t", -1)) {
      if (!block.isEmpty() && !block.equals("\n")) {
        statuses.add(status(List.of(block.split("\n", -1))));
      }
    }
    return statuses;
  }

  private static LockStatus status(List<String> lines) {
    List<Holder> holders = new ArrayList<>();
    List<RunRecord> runs = new ArrayList<>();
    boolean paused = false;
    for (String line : lines.subList(1, lines.size())) {
      switch (new Fields(line).text()) {
        case "holder" -> holders.add(holder(line));
        case "run" -> runs.add(run(line));
        case "paused" -> paused = true;
        default -> throw new IllegalArgumentException("unknown line " + Settings.quote(line));
      }
    }
    return new LockStatus(lines.get(0), holders, runs, paused);
  }

  private static Holder holder(String line) {
    Fields f = afterKind(line);
    return new Holder(
        f.text(),
        LockMode.parse(f.text()),
        f.number(),
        owner(f),
        f.time(),
        f.optionalTime(),
        f.flag());
  }

  private static RunRecord run(String line) {
    Fields f = afterKind(line);
    String holderId = f.text();
    String schedule = f.text();
    long token = f.number();
    Owner owner = owner(f);
    return new RunRecord(
        schedule,
        f.time(),
        holderId,
        token,
        owner,
        f.time(),
        f.optionalTime(),
        Settings.choice("outcome", f.text(), Outcome.class),
        f.integer());
  }

  private static Owner owner(Fields f) {
    return new Owner(f.text(), f.number(), f.optionalText(), f.optionalText());
  }

  private static Fields afterKind(String line) {
    return new Fields(line.substring(line.indexOf('\t') + 1));
  }
}
