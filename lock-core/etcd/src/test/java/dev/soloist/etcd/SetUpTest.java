package dev.soloist.etcd;

import static dev.soloist.etcd.Steps.LONG;
import static dev.soloist.etcd.Steps.eventually;
import static dev.soloist.etcd.Steps.patient;
import static dev.soloist.etcd.Steps.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.google.common.base.Throwables;
import dev.soloist.Finding;
import dev.soloist.Finding.Severity;
import dev.soloist.Firing;
import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.LockStatus;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.servers.Certificates;
import dev.soloist.servers.EtcdServer;
import dev.soloist.servers.TcpProxy;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.RenewResult;
import dev.soloist.spi.Renewal;
import dev.soloist.spi.StoreUrl;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.support.Errors;
import io.grpc.CallCredentials;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.netty.GrpcSslContexts;
import io.grpc.netty.NettyServerBuilder;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** URLs, credentials, TLS, the application's own client, and what is said when they are wrong. */
class SetUpTest {
  private static final String SECRET = "s3cr3t";

  @AutoClose private static final EtcdServer OPEN = EtcdServer.launch();

  @AutoClose
  private static final EtcdServer GUARDED =
      EtcdServer.builder()
          .user("admin", SECRET + " @:/%")
          .flags("--auth-token-ttl=1", "--bcrypt-cost=4")
          .launch();

  @AutoClose private static final Certificates CERTIFICATES = Certificates.create();

  @BeforeAll
  static void addAUserOfOneNamespace() {
    GUARDED.etcdctl("role", "add", "app");
    GUARDED.etcdctl("role", "grant-permission", "app", "--prefix", "readwrite", "/soloist/mine/");
    GUARDED.etcdctl("role", "grant-permission", "app", "--prefix", "read", "/soloist/theirs/");
    GUARDED.etcdctl("user", "add", "app:" + SECRET);
    GUARDED.etcdctl("user", "grant-role", "app", "app");
  }

  @ParameterizedTest
  @CsvSource({
    "etcd://app:s3cr3t@, needs a host",
    "etcd://app:s3cr3t@localhost:99999, port from 1 to 65535",
    "etcd://app:s3cr3t@HOST/app, has no path",
    "etcd://s3cr3t@HOST, both a user and a password",
    "etcd://HOST?password=s3cr3t, has no parameter password",
    "etcd://app:s3cr3t@HOST?namespace=a/b, namespace must be",
    "etcd://app:s3cr3t@HOST?timeout=soon, timeout",
    "etcd://app:s3cr3t@HOST?cacert=ca.pem, etcds://",
    "etcds://HOST?key=s3cr3t, readable PEM file",
    "etcds://HOST?cacert=pom.xml;password=s3cr3t, readable PEM file",
    "etcds://HOST?cert=pom.xml?password=s3cr3t&key=pom.xml, readable PEM file",
    "etcd://HOST?key=s3cr3t, etcds://",
    "etcd://HOST/password=s3cr3t, has no path",
    "etcd://HOST;password=s3cr3t, needs a host",
    "etcd:app:s3cr3t@HOST, has no path",
    "etcd://HOST?namespace=shop?password=s3cr3t, namespace",
    "etcd://HOST?timeout=5s;password=s3cr3t, timeout",
    "etcds://HOST?cert=pom.xml, both cert= and key=",
    "etcds://HOST?cacert=pom.xml, must be PEM certificates"
  })
  void wrongUrlIsRefusedBeforeAnyConnection(String url, String cause) {
    assertExplains(
        catchThrowableOfType(
            IllegalArgumentException.class, () -> Locker.open(url.replace("HOST", OPEN.address()))),
        cause);
  }

  @Test
  void endpointsGetTheDefaultPortAndKeepTheirBrackets() {
    String target =
        ClientSettings.from(StoreUrl.parse(" ETCD://localhost, [::1]:12379/ ")).target();
    assertThat(URI.create(target).getPath()).isEqualTo("/localhost:2379,[::1]:12379");
  }

  @Test
  void unreachableServerIsNamed() {
    try (TcpProxy link = TcpProxy.to(GUARDED)) {
      link.cut();
      assertRefused(link.url(), "Cannot reach etcd://" + link.host() + ":" + link.port());
    }
  }

  @Test
  void silentServerFailsTheCallAtTheTimeout() {
    try (TcpProxy link = TcpProxy.to(GUARDED);
        LockStore store = Steps.store(link.url() + "?timeout=300ms")) {
      link.silent();
      assertExplains(
          catchThrowableOfType(LockStoreException.class, store::ping), "timeout of 300 ms");
    }
  }

  @Test
  void wrongOrMissingCredentialsAreNamed() {
    assertRefused(
        "etcd://app:wrong-" + SECRET + "@" + GUARDED.address(), "Check the user and password");
    assertRefused("etcd://" + GUARDED.address(), "needs a user and password");
    assertRefused("etcd://app:" + SECRET + "@" + OPEN.address(), "Leave out the user and password");
  }

  /** On a server of its own, since JDK 17 cannot pass this to etcdctl in the POSIX locale. */
  @Test
  void passwordMayBeAnyText() {
    try (EtcdServer etcd =
            EtcdServer.builder().user("admin", "pässwört-鍵").flags("--bcrypt-cost=4").launch();
        Locker locker = Locker.open(patient(etcd.url(), "text"))) {
      assertThat(locker.tryAcquire("lock")).isPresent();
    }
  }

  @Test
  void rightsOnOneNamespaceAreEnoughAndOthersAreRefused() {
    String url = "etcd://app:" + SECRET + "@" + GUARDED.address();
    try (Locker mine = Locker.open(patient(url, "mine"));
        Locker theirs = Locker.open(patient(url, "theirs"))) {
      assertThat(mine.jobs().run("job", Firing.fixedDelay(LONG), lease -> lease.extend(LONG)).ran())
          .isTrue();
      assertThat(mine.admin().jobs()).hasSize(1);
      assertHealthy(mine);

      assertExplains(
          catchThrowableOfType(LockStoreException.class, () -> theirs.tryAcquire("lock")),
          "readwrite on the prefix");
      assertThat(finding(theirs, "privileges").severity()).isEqualTo(Severity.ERROR);
    }
  }

  @Test
  void recordsNeedNoRightsBeyondTheNamespace() {
    try (LockStore store =
        Steps.store(patient("etcd://app:" + SECRET + "@" + GUARDED.address(), "mine"))) {
      RecordStore records = store.records().orElseThrow();
      String version = records.write(new RecordStore.Write("key", "text", null)).orElseThrow();
      assertThat(records.scan("", null, 10).entries()).containsExactly(records.read("key").entry());
      assertThat(records.delete("key", version)).isTrue();
    }
  }

  @Test
  void expiredLoginIsRepeated() {
    try (Locker locker = Locker.open(patient(GUARDED.url(), "login"))) {
      Lease lease = locker.acquire("held", LockOptions.defaults().withLease(LONG));
      // Only the log tells that a token has expired: to try it would prolong it.
      int logged = GUARDED.log().length();
      eventually()
          .until(
              () ->
                  GUARDED
                      .log()
                      .substring(logged)
                      .lines()
                      .anyMatch(
                          line ->
                              line.contains("deleted a simple token")
                                  && line.contains("\"admin\"")));
      lease.extend(LONG);
      assertThat(locker.tryAcquire("lock")).isPresent();
    }
  }

  @Test
  void holderOutlivesAKeepAliveThatIsRefusedForAnExpiredLogin() {
    AtomicInteger refusals = new AtomicInteger();
    CallCredentials expired =
        new CallCredentials() {
          @Override
          public void applyRequestMetadata(
              RequestInfo info, Executor executor, MetadataApplier applier) {
            refusals.incrementAndGet();
            applier.fail(
                Status.UNAUTHENTICATED.withDescription(Errors.INVALID_AUTH_TOKEN_ERROR_MESSAGE));
          }
        };
    ClientInterceptor strict =
        new ClientInterceptor() {
          @Override
          public <Q, R> ClientCall<Q, R> interceptCall(
              MethodDescriptor<Q, R> method, CallOptions options, Channel next) {
            boolean keepAlive = "LeaseKeepAlive".equals(method.getBareMethodName());
            return next.newCall(method, keepAlive ? options.withCallCredentials(expired) : options);
          }
        };
    try (Client client = Client.builder().endpoints(OPEN.endpoint()).interceptor(strict).build();
        LockStore store = EtcdLockStore.of(client, "strict", Duration.ofSeconds(30))) {
      AcquireRequest request = request("lock", false);
      store.acquire(request);
      RenewResult result =
          store.renew(List.of(new Renewal("lock", request.holderId(), LONG, Duration.ZERO)));

      assertThat(refusals).hasPositiveValue();
      assertThat(result.validFor()).containsEntry(request.holderId(), LONG);
    }
  }

  @Test
  void tlsWorksWithTheServersAuthorityAndNotWithout() {
    String authority = "?cacert=" + CERTIFICATES.caCertificate();
    try (EtcdServer server = EtcdServer.builder().tls(CERTIFICATES).launch();
        Locker locker = Locker.open(patient(server.url() + authority, "tls"))) {
      assertThat(locker.tryAcquire("lock")).isPresent();
      assertHealthy(locker);
      assertRefused(server.url(), "cacert=");
      assertRefused("etcd://" + server.address(), "etcds://");
      assertRefused("etcds://" + OPEN.address() + authority, "TLS");
    }
  }

  @Test
  void clientCertificateIsPresented() throws IOException {
    File certificate = CERTIFICATES.serverCertificate().toFile();
    SslContext tls =
        GrpcSslContexts.forServer(certificate, CERTIFICATES.serverKey().toFile())
            .trustManager(CERTIFICATES.caCertificate().toFile())
            .clientAuth(ClientAuth.REQUIRE)
            .build();
    // A gRPC server without services: to be told so, a client has to get past the handshake.
    var server =
        NettyServerBuilder.forAddress(new InetSocketAddress(OPEN.host(), 0))
            .sslContext(tls)
            .build()
            .start();
    try {
      String url =
          "etcds://"
              + OPEN.host()
              + ":"
              + server.getPort()
              + "?cacert="
              + CERTIFICATES.caCertificate();
      assertRefused(url, "client certificate");
      assertRefused(
          url + "&cert=" + certificate + "&key=" + CERTIFICATES.serverKey(), "Method not found");
    } finally {
      server.shutdownNow();
    }
  }

  @Test
  void applicationsClientIsUsedAndStaysOpen() throws Exception {
    try (Client client =
        Client.builder().endpoints(OPEN.endpoint()).namespace(Keys.bytes("/team")).build()) {
      try (EtcdLockStore store = EtcdLockStore.of(client, "own", Duration.ofSeconds(30));
          Locker locker = Locker.builder(store).build()) {
        Semaphore hints = new Semaphore(0);
        store.watch("lock", hints::release);
        eventually().until(hints::tryAcquire);
        Lease lease = locker.acquire("lock");
        lease.extend(LONG);
        assertThat(Steps.keys(OPEN, "/team")).containsExactly("/team/soloist/own/lock/lock");
        assertThat(locker.admin().locks()).extracting(LockStatus::name).containsExactly("lock");
        lease.close();
        eventually().until(hints::tryAcquire);
      }
      assertThat(client.getKVClient().get(Keys.bytes("/soloist/own/lock/lock")).get().getCount())
          .isZero();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "lock, garbage, damaged",
    "lock, format=2, format version",
    "share/a, format=1, damaged",
    "wait/a, garbage, damaged",
    "job, garbage, damaged",
    "job, format=2, format version",
    "delay/default, format=2, format version",
    "delay/default, garbage, damaged",
    "surprise, garbage, damaged"
  })
  void unreadableRecordIsNamedAndLeftAlone(String part, String value, String cause) {
    String namespace = UUID.randomUUID().toString();
    String prefix = "/soloist/" + namespace + "/name/";
    OPEN.etcdctl("put", prefix + part, value);
    try (Locker locker = Locker.open(patient(OPEN.url(), namespace))) {
      assertThatThrownBy(() -> locker.tryAcquire("name"))
          .isInstanceOf(LockStoreException.class)
          .hasMessageContainingAll(cause, prefix + part);
      assertThatThrownBy(() -> locker.admin().inspect("name")).hasMessageContaining(cause);
      assertThat(OPEN.etcdctl("get", "--prefix", prefix).lines())
          .containsExactly(prefix + part, value);
      assertThat(locker.tryAcquire("other")).isPresent();
    }
  }

  @Test
  void damagedRecordDoesNotCostOtherNamesTheirRenewal() {
    try (LockStore store = Steps.store(patient(OPEN.url(), "renewal"))) {
      List<AcquireRequest> requests = List.of(request("damaged", false), request("sound", false));
      requests.forEach(store::acquire);
      OPEN.etcdctl("put", "/soloist/renewal/damaged/job", "garbage");

      RenewResult result =
          store.renew(
              requests.stream()
                  .map(each -> new Renewal(each.name(), each.holderId(), LONG, Duration.ZERO))
                  .toList());
      assertThat(result.validFor()).containsOnlyKeys(requests.get(1).holderId());
      assertThat(result.gone()).isEmpty();
    }
  }

  @Test
  void doctorPassesAHealthyServerAndReportsAFullOne() {
    try (EtcdServer server = EtcdServer.builder().flags("--quota-backend-bytes=131072").launch();
        Locker locker = Locker.open(patient(server.url(), "doctor"))) {
      assertHealthy(locker);
      assertThat(finding(locker, "shortest lease").detail()).startsWith("2 s");
      assertThat(finding(locker, "compaction").detail()).startsWith("none");
      locker.acquire("lock").close();
      Steps.compact(server);
      assertThat(finding(locker, "compaction").detail()).contains("has been compacted");

      eventually()
          .until(
              () ->
                  catchThrowable(() -> server.etcdctl("put", "/filler", "x".repeat(60_000)))
                      != null);
      assertThatThrownBy(() -> locker.tryAcquire("lock"))
          .hasMessageContaining("Compact and defragment");
      assertThat(finding(locker, "alarms").severity()).isEqualTo(Severity.ERROR);
    }
  }

  @Test
  void doctorNamesAMemberThatIsTooOld() {
    String version = Steps.version(OPEN);
    String old = "3.3" + version.substring(3);
    try (TcpProxy link = TcpProxy.to(OPEN);
        Locker direct = Locker.open(patient(OPEN.url(), "version"));
        Locker mixed = Locker.open(patient(OPEN.url() + "," + address(link), "version"))) {
      link.replaceInReplies(version, old);

      assertThat(finding(direct, "version").severity()).isEqualTo(Severity.OK);
      assertThat(finding(direct, "version").detail()).contains(version);
      Finding finding = finding(mixed, "version");
      assertThat(finding.severity()).isEqualTo(Severity.ERROR);
      assertThat(finding.detail()).contains(address(link) + " runs " + old, "3.4 or later");
    }
  }

  @Test
  void doctorFindsTheVersionThroughTheApplicationsClient() {
    try (Client client = Client.builder().endpoints(OPEN.endpoint()).build();
        Locker locker = Locker.builder(EtcdLockStore.of(client, "version", LONG)).build()) {
      assertThat(finding(locker, "version").detail()).contains("runs " + Steps.version(OPEN));
    }
  }

  private static String address(TcpProxy link) {
    return link.host() + ":" + link.port();
  }

  private static void assertHealthy(Locker locker) {
    assertThat(locker.admin().diagnose())
        .filteredOn(finding -> !finding.check().equals("round trip"))
        .allMatch(finding -> finding.severity() == Severity.OK)
        .extracting(Finding::check)
        .contains("privileges", "alarms", "version");
  }

  private static Finding finding(Locker locker, String check) {
    return locker.admin().diagnose().stream()
        .filter(finding -> finding.check().equals(check))
        .findFirst()
        .orElseThrow();
  }

  /** The timeout outlasts the test, so an error that waited for it would fail the test. */
  private static void assertRefused(String url, String cause) {
    try (LockStore store = Steps.store(url + (url.contains("?") ? "&" : "?") + "timeout=1h")) {
      LockStoreException error =
          catchThrowableOfType(
              LockStoreException.class, () -> store.acquire(request("lock", false)));
      assertExplains(error, cause);
      assertThat(error.isInDoubt()).isFalse();
      assertThat(store.toString()).doesNotContain(SECRET);
    }
  }

  private static void assertExplains(Throwable error, String cause) {
    assertThat(error).hasMessageContaining(cause);
    assertThat(Throwables.getStackTraceAsString(error)).doesNotContain(SECRET);
  }
}
