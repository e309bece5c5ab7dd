package dev.soloist.kubernetes;

import static dev.soloist.kubernetes.Steps.patient;
import static dev.soloist.kubernetes.Steps.records;
import static dev.soloist.kubernetes.Steps.server;
import static dev.soloist.kubernetes.Steps.token;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Finding.Severity;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.RecordStore.Write;
import io.fabric8.kubernetes.client.Config;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SetUpTest {
  private final Properties before = (Properties) System.getProperties().clone();
  @TempDir private Path folder;

  /** Points every place where the client looks by itself at this test's empty folder. */
  @BeforeEach
  void hideThisMachinesCluster() {
    setPath(Config.KUBERNETES_KUBECONFIG_FILE, "kubeconfig");
    setPath(Config.KUBERNETES_AUTH_SERVICEACCOUNT_TOKEN_FILE_SYSTEM_PROPERTY, "token");
    setPath(Config.KUBERNETES_NAMESPACE_FILE, "namespace");
    System.setProperty(Config.KUBERNETES_AUTH_TRYSERVICEACCOUNT_SYSTEM_PROPERTY, "false");
    System.setProperty(Config.KUBERNETES_NO_PROXY, "127.0.0.1");
  }

  private void setPath(String property, String file) {
    System.setProperty(property, folder.resolve(file).toString());
  }

  @AfterEach
  void restoreProperties() {
    System.setProperties(before);
  }

  @Test
  void aMissingClientIsNamed() throws Exception {
    URL[] soloistAlone = {
      LockStore.class.getProtectionDomain().getCodeSource().getLocation(),
      KubernetesStoreProvider.class.getProtectionDomain().getCodeSource().getLocation()
    };
    Thread thread = Thread.currentThread();
    ClassLoader usual = thread.getContextClassLoader();
    try (var loader = new URLClassLoader(soloistAlone, ClassLoader.getPlatformClassLoader())) {
      thread.setContextClassLoader(loader);
      Method open = loader.loadClass(Locker.class.getName()).getMethod("open", String.class);
      assertThatThrownBy(() -> open.invoke(null, "kubernetes://billing"))
          .cause()
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("Add the dependency io.fabric8:kubernetes-httpclient-jdk");
    } finally {
      thread.setContextClassLoader(usual);
    }
  }

  @Test
  void inAPodTheServiceAccountAndItsNamespaceAreUsedAndARotatedTokenIsRead() throws IOException {
    Files.writeString(folder.resolve("token"), "expired");
    Files.writeString(folder.resolve("namespace"), "soloist");
    System.setProperty(
        Config.KUBERNETES_CA_CERTIFICATE_FILE_SYSTEM_PROPERTY, server().certificate().toString());
    System.setProperty(Config.KUBERNETES_SERVICE_HOST_PROPERTY, server().host());
    System.setProperty(Config.KUBERNETES_SERVICE_PORT_PROPERTY, "" + server().port());
    System.setProperty(Config.KUBERNETES_AUTH_TRYSERVICEACCOUNT_SYSTEM_PROPERTY, "true");
    assertThat(Config.autoConfigure(null).getMasterUrl()).contains(server().address());

    try (RecordStore records = records(patient("kubernetes://", "pod"))) {
      assertRefused(records, "HTTP 401");
      Files.writeString(folder.resolve("token"), token());
      assertThat(records.write(new Write("key", "text", null))).isPresent();
      assertThat(records).hasToString("kubernetes://soloist");
    }
  }

  @Test
  void outsideAPodTheKubeconfigIsUsed() throws IOException {
    Files.copy(server().kubeconfig(server().port(), token()), folder.resolve("kubeconfig"));
    assertThat(Config.autoConfigure(null).getMasterUrl()).contains(server().address());
    try (RecordStore records = records(patient("kubernetes://soloist?context=test", "outside"))) {
      assertThat(records.write(new Write("key", "text", null))).isPresent();
      assertThat(records.diagnose()).hasSize(2).allMatch(f -> f.severity() == Severity.OK);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "kubernetes://127.0.0.1:6443/billing | kubernetes://NAMESPACE",
        "kubernetes://user:hunter2@billing | kubernetes://NAMESPACE",
        "kubernetes://billing?token=hunter2 | no parameter token",
        "kubernetes://billing?kubeconfig=DIR/none | not a file",
        "kubernetes://billing?kubeconfig=DIR/broken | cannot be read",
        "kubernetes://billing?kubeconfig=DIR/empty | No Kubernetes cluster",
        "kubernetes://billing?kubeconfig=DIR/sound&context=other | lacks the URL's context",
        "kubernetes://Billing?kubeconfig=DIR/sound | lower-case",
        "kubernetes://?kubeconfig=DIR/sound | names no namespace"
      })
  void aWrongUrlIsRefusedWithoutItsSecrets(String url, String advice) throws IOException {
    Files.writeString(folder.resolve("broken"), "users: [{token: hunter2");
    Files.writeString(folder.resolve("empty"), "apiVersion: v1\nkind: Config\n");
    Files.writeString(
        folder.resolve("sound"),
        """
        apiVersion: v1
        kind: Config
        current-context: a
        contexts: [{name: a, context: {cluster: a}}]
        clusters: [{name: a, cluster: {server: "https://127.0.0.1:1"}}]
        """);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> records(url.replace("DIR", folder.toString())))
        .withMessageContaining(advice)
        .withMessageNotContaining("hunter2")
        .withNoCause();
  }

  @ParameterizedTest
  @ValueSource(strings = {"get", "list", "create", "patch", "delete"})
  void eachVerbOfTheShippedRoleIsNeededAndNamedWhenMissing(String verb) {
    assertThat(Steps.shippedRole()).contains("verbs: [get, list, create, patch, delete]");
    String role = Steps.shippedRole().replace(verb + ", ", "").replace(", " + verb, "");
    String url = server().url(server().port(), Steps.account("no-" + verb, role));
    try (RecordStore records = records(patient(url, verb))) {
      assertThatExceptionOfType(LockStoreException.class)
          .isThrownBy(
              () -> {
                records.read("key");
                records.scan("", null, 1);
                String first = records.write(new Write("key", "one", null)).orElseThrow();
                records.delete("key", records.write(new Write("key", "two", first)).orElseThrow());
              })
          .withMessageContainingAll("cannot " + verb, "Bind a Role")
          .matches(e -> !e.isInDoubt());
      assertThat(Steps.privileges(records)).startsWith("May not " + verb + " leases");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"hunter2", "hunter2\\nmore"})
  void aWrongTokenIsNamedAndNotShown(String token) {
    try (RecordStore records = records(patient(server().url(server().port(), token), "n"))) {
      assertRefused(records, "credentials");
    }
  }

  @Test
  void aMissingNamespaceIsNamed() {
    String url = server().url().replace("//soloist", "//missing");
    try (RecordStore records = records(patient(url, "n"))) {
      assertThatExceptionOfType(LockStoreException.class)
          .isThrownBy(() -> records.write(new Write("key", "text", null)))
          .withMessageContaining("namespace missing exists");
    }
  }

  @Test
  void anUntrustedServerIsNamed() throws IOException {
    Path file = server().kubeconfig(server().port(), "hunter2");
    Files.writeString(file, Files.readString(file).replaceFirst(", certificate-auth[^}]*", ""));
    try (RecordStore records = records(patient("kubernetes://?kubeconfig=" + file, "n"))) {
      assertRefused(records, "certificate authority");
    }
  }

  private static void assertRefused(RecordStore records, String advice) {
    assertThatExceptionOfType(LockStoreException.class)
        .isThrownBy(() -> records.read("key"))
        .withMessageContaining(advice)
        .satisfies(
            e -> {
              for (Throwable cause = e; cause != null; cause = cause.getCause()) {
                assertThat(cause.toString()).doesNotContain("hunter2");
              }
            });
  }

  @Test
  void theDoctorReadsTheVersionsOfManagedClusters() {
    assertThat(Doctor.version(Steps.json("{\"minor\": \"30+\"}")).severity())
        .isEqualTo(Severity.OK);
    assertThat(Doctor.version(Steps.json("{\"minor\": \"24+\"}")).severity())
        .isEqualTo(Severity.ERROR);
  }
}
