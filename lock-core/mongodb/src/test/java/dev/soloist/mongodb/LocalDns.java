package dev.soloist.mongodb;

import com.mongodb.spi.dns.DnsClient;
import com.mongodb.spi.dns.DnsClientProvider;
import com.mongodb.spi.dns.DnsException;
import com.mongodb.spi.dns.InetAddressResolver;
import com.mongodb.spi.dns.InetAddressResolverProvider;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Stands in for DNS in every client of this module's tests, so that no query is ever sent. */
public final class LocalDns implements DnsClientProvider {
  /** Answers by type and name, such as {@code TXT db.soloist.test}. Other queries fail. */
  static final Map<String, String> RECORDS = new ConcurrentHashMap<>();

  @Override
  public DnsClient create() {
    return (name, type) -> {
      String answer = RECORDS.get(type + " " + name);
      if (answer == null) {
        throw new DnsException("No answer for " + name, new IllegalStateException());
      }
      return List.of(answer);
    };
  }

  /** Takes every host for this one. */
  public static final class Addresses implements InetAddressResolverProvider {
    @Override
    public InetAddressResolver create() {
      return host -> List.of(InetAddress.getLoopbackAddress());
    }
  }
}
