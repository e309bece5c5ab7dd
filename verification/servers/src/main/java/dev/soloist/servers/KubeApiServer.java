package dev.soloist.servers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.List;
import java.util.UUID;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** The kube-apiserver process of a {@link KubernetesServer}. */
final class KubeApiServer extends ServerProcess {
  final String adminToken = UUID.randomUUID().toString();
  private final String etcd;
  private final List<String> flags;

  KubeApiServer(String etcd, List<String> flags) {
    super(new Workspace("kubernetes"), Ports.free());
    this.etcd = etcd;
    this.flags = flags;
  }

  @Override
  public String url() {
    return "https://" + address();
  }

  @Override
  void prepare() {
    workspace.write("tokens.csv", adminToken + ",admin,admin,system:masters\n");
    workspace
        .command(Programs.require("openssl"))
        .add("ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", "accounts.key")
        .run();
  }

  /** The server makes it at its first start. */
  Path certificate() {
    return folder().resolve("apiserver.crt");
  }

  @Override
  Command command() {
    return workspace
        .command(Programs.require("kube-apiserver"))
        .add("--etcd-servers=" + etcd, "--cert-dir=" + folder(), "--secure-port=" + port())
        .add("--bind-address=" + host(), "--advertise-address=" + host())
        .add("--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24")
        .add("--authorization-mode=RBAC", "--token-auth-file=tokens.csv")
        .add("--service-account-issuer=" + url())
        .add("--service-account-key-file=accounts.key")
        .add("--service-account-signing-key-file=accounts.key")
        .add("--enable-priority-and-fairness=false", "--profiling=false")
        .addAll(flags);
  }

  @Override
  boolean listens(String log) {
    return log.contains("Serving securely on");
  }

  @Override
  boolean answers() {
    return request("GET", "/readyz", null).equals("ok");
  }

  String request(String method, String path, @Nullable String yaml) {
    try {
      HttpsURLConnection http =
          (HttpsURLConnection) URI.create(url() + path).toURL().openConnection(Proxy.NO_PROXY);
      http.setSSLSocketFactory(trustingServer().getSocketFactory());
      http.setConnectTimeout(30_000);
      http.setReadTimeout(30_000);
      http.setRequestMethod(method);
      http.setRequestProperty("Authorization", "Bearer " + adminToken);
      http.setRequestProperty("Accept", "application/json");
      http.setRequestProperty("Connection", "close");
      if (yaml != null) {
        http.setDoOutput(true);
        http.setRequestProperty("Content-Type", "application/yaml");
        try (OutputStream out = http.getOutputStream()) {
          out.write(yaml.getBytes(UTF_8));
        }
      }
      boolean ok = http.getResponseCode() / 100 == 2;
      try (InputStream in = ok ? http.getInputStream() : http.getErrorStream()) {
        String reply = in == null ? "" : new String(in.readAllBytes(), UTF_8);
        if (!ok) {
          throw new IllegalStateException(this + " refused " + path + ": " + reply);
        }
        return reply;
      }
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalStateException(this + " did not answer " + path, e);
    }
  }

  SSLContext trustingServer() throws IOException, GeneralSecurityException {
    KeyStore trusted = KeyStore.getInstance("PKCS12");
    trusted.load(null, null);
    try (InputStream in = Files.newInputStream(certificate())) {
      trusted.setCertificateEntry(
          "server", CertificateFactory.getInstance("X.509").generateCertificate(in));
    }
    TrustManagerFactory trust =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(trusted);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    return context;
  }
}
