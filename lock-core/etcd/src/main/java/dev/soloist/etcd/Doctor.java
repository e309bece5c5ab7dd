package dev.soloist.etcd;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.soloist.Finding;
import dev.soloist.Finding.Severity;
import dev.soloist.LockStoreException;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.maintenance.AlarmMember;
import io.etcd.jetcd.options.GetOption;
import java.util.List;
import java.util.function.Function;

/** Checks of a cluster's set-up. None changes a key. */
final class Doctor {
  /** A history this long without a compaction means that nobody is compacting. */
  private static final long LONG_HISTORY = 100_000;

  private final Connection connection;
  private final Keys keys;

  Doctor(Connection connection, Keys keys) {
    this.connection = connection;
    this.keys = keys;
  }

  /** Takes the endpoints of the URL, or none for the application's client. */
  List<Finding> diagnose(List<String> endpoints) {
    return List.of(
        check("privileges", Severity.ERROR, this::privileges),
        Versions.check(connection, endpoints),
        check("shortest lease", Severity.ERROR, this::shortestLease),
        check("members", Severity.WARNING, this::members),
        check("alarms", Severity.WARNING, this::alarms),
        check("compaction", Severity.WARNING, this::compaction));
  }

  private Finding check(String name, Severity ifItFails, Function<Call, Verdict> check) {
    try {
      Verdict verdict = check.apply(connection.call());
      return new Finding(name, verdict.severity(), verdict.detail());
    } catch (LockStoreException e) {
      return new Finding(name, ifItFails, String.valueOf(e.getMessage()));
    }
  }

  private Verdict privileges(Call call) {
    // etcd checks the rights for a write even if, as here, its conditions contradict each other.
    ByteSequence root = keys.root();
    call.commit(new Transaction().ifAbsent(root).ifValue(root, root).deleteAll(root));
    call.get(root, GetOption.builder().isPrefix(true).withCountOnly(true).build());
    return new Verdict(Severity.OK, "may read and write " + root.toString(UTF_8));
  }

  private Verdict shortestLease(Call call) {
    long seconds = call.ask(client -> client.getLeaseClient().grant(1)).getTTL();
    return new Verdict(
        Severity.OK, seconds + " s; after a crash, a shorter lease keeps its lock this long");
  }

  private Verdict members(Call call) {
    int members = call.ask(client -> client.getClusterClient().listMember()).getMembers().size();
    return new Verdict(
        Severity.OK, members + "; locks keep working with " + (members - 1) / 2 + " of them down");
  }

  private Verdict alarms(Call call) {
    List<AlarmMember> alarms =
        call.ask(client -> client.getMaintenanceClient().listAlarms()).getAlarms();
    if (alarms.isEmpty()) {
      return new Verdict(Severity.OK, "none");
    }
    String types =
        alarms.stream().map(alarm -> alarm.getAlarmType().name()).distinct().collect(joining(", "));
    return new Verdict(
        Severity.ERROR,
        types + ": etcd takes no writes. Remove the cause, then run 'etcdctl alarm disarm'.");
  }

  private Verdict compaction(Call call) {
    try {
      long revision =
          call.get(keys.root(), GetOption.builder().withRevision(1).build())
              .getHeader()
              .getRevision();
      return new Verdict(
          revision < LONG_HISTORY ? Severity.OK : Severity.WARNING,
          "none in "
              + revision
              + " revisions. Each lock adds to the history until etcd is full,"
              + " so start etcd with --auto-compaction-retention=1h or the like.");
    } catch (LockStoreException e) {
      if (new Failure(e).says("has been compacted")) {
        return new Verdict(Severity.OK, "the history has been compacted");
      }
      throw e;
    }
  }

  private record Verdict(Severity severity, String detail) {}
}
