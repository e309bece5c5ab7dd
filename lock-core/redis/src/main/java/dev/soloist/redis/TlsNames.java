package dev.soloist.redis;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import redis.clients.jedis.HostAndPort;

/**
 * Chooses the name to ask a server's certificate for. Cluster nodes and sentinels announce IP
 * addresses, while certificates most often list only the names that the URL has.
 */
final class TlsNames {
  private static final Pattern IP_ADDRESS = Pattern.compile("[\\d.]+|.*:.*");

  /** What TLS takes as a server name, which rules out an underscore. */
  private static final Pattern HOST_NAME =
      Pattern.compile("(?:(?:^|\\.)\\p{Alnum}(?:[\\p{Alnum}-]{0,61}\\p{Alnum})?)+");

  private final List<String> names;

  TlsNames(List<HostAndPort> urlHosts) {
    names =
        urlHosts.stream()
            .map(address -> address.getHost().replaceFirst("\\.$", ""))
            .filter(
                host -> !IP_ADDRESS.matcher(host).matches() && HOST_NAME.matcher(host).matches())
            .distinct()
            .toList();
  }

  /** For an IP address, returns the URL's name that resolves to it, or else its first name. */
  Optional<String> of(String host) {
    if (names.isEmpty() || !IP_ADDRESS.matcher(host).matches()) {
      return Optional.empty();
    }
    Stream<String> own =
        names.size() == 1 ? Stream.empty() : names.stream().filter(name -> leadsTo(name, host));
    return own.findFirst().or(() -> Optional.of(names.get(0)));
  }

  private static boolean leadsTo(String name, String address) {
    try {
      return List.of(InetAddress.getAllByName(name)).contains(InetAddress.getByName(address));
    } catch (UnknownHostException e) {
      return false;
    }
  }
}
