package dev.soloist.servers;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** A throwaway certificate authority, and its certificate for localhost and 127.0.0.1. */
public final class Certificates implements AutoCloseable {
  /** The password of {@link #trustStore()}. */
  public static final String TRUST_STORE_PASSWORD = "changeit";

  private static final String EXTENSIONS =
      """
      [req]
      distinguished_name = name
      [name]
      [authority]
      basicConstraints = critical, CA:TRUE
      keyUsage = critical, keyCertSign
      [server]
      subjectAltName = DNS:localhost, IP:127.0.0.1
      extendedKeyUsage = serverAuth, clientAuth
      """;

  private final Workspace workspace;
  private final SSLContext sslContext;

  private Certificates(Workspace workspace) throws IOException, GeneralSecurityException {
    this.workspace = workspace;
    workspace.write("openssl.cnf", EXTENSIONS);
    openssl("ecparam -name prime256v1 -out curve.pem");
    String request = "req -config openssl.cnf -nodes -newkey ec:curve.pem ";
    openssl(
        request
            + "-x509 -extensions authority -subj /CN=soloist-test-ca -days 30 -keyout ca.key"
            + " -out ca.pem");
    openssl(request + "-subj /CN=localhost -keyout server.key -out server.csr");
    openssl(
        "x509 -req -in server.csr -CA ca.pem -CAkey ca.key -set_serial 2 -days 30 -sha256"
            + " -extfile openssl.cnf -extensions server -out server.pem");

    KeyStore trusted = KeyStore.getInstance("PKCS12");
    trusted.load(null, null);
    try (InputStream in = Files.newInputStream(caCertificate());
        OutputStream out = Files.newOutputStream(trustStore())) {
      trusted.setCertificateEntry(
          "ca", CertificateFactory.getInstance("X.509").generateCertificate(in));
      trusted.store(out, TRUST_STORE_PASSWORD.toCharArray());
    }
    TrustManagerFactory trust =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(trusted);
    sslContext = SSLContext.getInstance("TLS");
    sslContext.init(null, trust.getTrustManagers(), null);
  }

  /** Makes new keys and certificates in a temporary folder. */
  public static Certificates create() {
    Workspace workspace = new Workspace("certificates");
    try {
      return new Certificates(workspace);
    } catch (IOException | GeneralSecurityException | RuntimeException e) {
      workspace.close();
      throw new IllegalStateException("Could not make test certificates: " + e.getMessage(), e);
    }
  }

  /** Returns the authority's certificate, as PEM. */
  public Path caCertificate() {
    return workspace.folder().resolve("ca.pem");
  }

  /** Returns the server's certificate, as PEM. It is also valid as a client certificate. */
  public Path serverCertificate() {
    return workspace.folder().resolve("server.pem");
  }

  /** Returns the server's private key, as unencrypted PKCS #8 PEM. */
  public Path serverKey() {
    return workspace.folder().resolve("server.key");
  }

  /** Returns a PKCS #12 store that trusts only the authority. */
  public Path trustStore() {
    return workspace.folder().resolve("trust.p12");
  }

  /** Returns a context that trusts only the authority. */
  public SSLContext sslContext() {
    return sslContext;
  }

  /** Returns the options that make a child JVM trust the authority. */
  public List<String> jvmOptions() {
    return List.of(
        "-Djavax.net.ssl.trustStore=" + trustStore(),
        "-Djavax.net.ssl.trustStorePassword=" + TRUST_STORE_PASSWORD);
  }

  @Override
  public void close() {
    workspace.close();
  }

  private void openssl(String arguments) {
    workspace.command(Programs.require("openssl")).addAll(List.of(arguments.split(" ", -1))).run();
  }
}
