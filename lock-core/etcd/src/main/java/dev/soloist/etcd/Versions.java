package dev.soloist.etcd;

import static java.util.stream.Collectors.joining;

import dev.soloist.Finding;
import dev.soloist.Finding.Severity;
import dev.soloist.LockStoreException;
import dev.soloist.spi.Settings;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;

/** The doctor's check that every member runs a supported release of etcd. */
final class Versions {
  private static final String CHECK = "version";
  private static final String OLDEST = "3.4";
  private static final Pattern TOO_OLD = Pattern.compile("([0-2]|3\\.[0-3])\\..*");

  private Versions() {}

  /** Asks the listed endpoints, or all members if there are none. */
  static Finding check(Connection connection, List<String> listed) {
    try {
      List<Finding> members =
          endpoints(connection, listed).stream()
              .map(each -> checkMember(connection, each))
              .toList();
      return new Finding(
          CHECK,
          members.stream()
              .map(Finding::severity)
              .max(Comparator.naturalOrder())
              .orElse(Severity.WARNING),
          members.stream().map(Finding::detail).collect(joining("; "))
              + ". Soloist needs etcd "
              + OLDEST
              + " or later.");
    } catch (LockStoreException e) {
      return new Finding(CHECK, Severity.WARNING, String.valueOf(e.getMessage()));
    }
  }

  /** The application's client does not tell its endpoints, so the members' own addresses do. */
  private static List<String> endpoints(Connection connection, List<String> listed) {
    if (!listed.isEmpty()) {
      return listed;
    }
    return connection.call().ask(c -> c.getClusterClient().listMember()).getMembers().stream()
        .flatMap(member -> member.getClientURIs().stream().limit(1))
        .map(uri -> Settings.printable(uri.getHost() + ":" + uri.getPort()))
        .toList();
  }

  private static Finding checkMember(Connection connection, String member) {
    String target = ClientSettings.target(member);
    try {
      String version =
          connection.call().ask(c -> c.getMaintenanceClient().statusMember(target)).getVersion();
      return new Finding(
          CHECK,
          TOO_OLD.matcher(version).matches() ? Severity.ERROR : Severity.OK,
          member + " runs " + Settings.printable(version));
    } catch (LockStoreException e) {
      return new Failure(e).says("permission denied")
          ? new Finding(CHECK, Severity.OK, member + " tells only root, as no old release does")
          : new Finding(CHECK, Severity.WARNING, member + " did not tell its version");
    }
  }
}
