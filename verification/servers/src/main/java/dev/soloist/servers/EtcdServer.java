package dev.soloist.servers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import javax.net.ssl.HttpsURLConnection;
import org.jspecify.annotations.Nullable;

/** One etcd process, alone or as a member of an {@link EtcdCluster}. Data survives a restart. */
public final class EtcdServer extends ServerProcess {
  private final Path program;
  private final Builder settings;
  private final int peerPort;
  private final List<Integer> peerPorts;
  private volatile String dataFolder = "data";

  EtcdServer(Path program, Builder settings, int peerPort, List<Integer> peerPorts) {
    super(new Workspace("etcd"), Ports.free());
    this.program = program;
    this.settings = settings.copy();
    this.peerPort = peerPort;
    this.peerPorts = peerPorts;
  }

  /** Starts a single member without password or TLS. */
  public static EtcdServer launch() {
    return builder().launch();
  }

  /** Returns a builder for other settings, and for a cluster. */
  public static Builder builder() {
    return new Builder();
  }

  @Override
  public String url() {
    return urlPrefix() + address();
  }

  /** Returns the {@code http://} or {@code https://} endpoint, as etcd's clients take it. */
  public String endpoint() {
    return (settings.tls == null ? "http://" : "https://") + address();
  }

  /** Runs {@code etcdctl} with the URL's credentials, and returns its output. Errors throw. */
  public String etcdctl(String... arguments) {
    Command etcdctl = new Command(Programs.require("etcdctl"), "--endpoints=" + endpoint());
    etcdctl.add("--dial-timeout=30s", "--command-timeout=30s");
    if (settings.user != null) {
      etcdctl.add("--user=" + settings.user, "--password=" + settings.password);
    }
    if (settings.tls != null) {
      etcdctl.add("--cacert=" + settings.tls.caCertificate());
    }
    return etcdctl.addAll(List.of(arguments)).run();
  }

  /** Saves a snapshot in the server's folder, and returns the file. */
  public Path snapshot() {
    Path file = folder().resolve(UUID.randomUUID() + ".snapshot");
    etcdctl("snapshot", "save", file.toString());
    return file;
  }

  /** Kills a single member, and starts it again on the same port with the snapshot's data. */
  public void restore(Path snapshot) {
    kill();
    replaceData(snapshot);
    start();
  }

  void replaceData(Path snapshot) {
    dataFolder = "data-" + UUID.randomUUID();
    workspace
        .command(Programs.require("etcdutl", "etcdctl"))
        .add("snapshot", "restore", snapshot)
        .addAll(memberFlags())
        .run();
  }

  /** Returns the member's Prometheus metrics. */
  public String metrics() {
    return http("/metrics", null);
  }

  /** Posts to the JSON gateway, such as {@code /v3/kv/range}, as nobody. Errors throw. */
  public String post(String path, String json) {
    return http(path, json);
  }

  /** Returns whether this member runs, is not paused, and believes that it leads. */
  public boolean isLeader() {
    return isAwake() && metrics().contains("\netcd_server_is_leader 1");
  }

  String urlPrefix() {
    return (settings.tls == null ? "etcd://" : "etcds://")
        + Urls.userInfo(settings.user, settings.password);
  }

  /** Turns on authentication for the whole cluster, if the settings ask for it. */
  void enableAuth() {
    if (settings.user == null || settings.password == null) {
      return;
    }
    post("/v3/auth/role/add", "{\"name\":\"root\"}");
    // etcd insists on a user named root.
    for (String user : List.of("root", settings.user).stream().distinct().toList()) {
      String name = json(user);
      post(
          "/v3/auth/user/add",
          "{\"name\":" + name + ",\"password\":" + json(settings.password) + "}");
      post("/v3/auth/user/grant", "{\"user\":" + name + ",\"role\":\"root\"}");
    }
    post("/v3/auth/enable", "{}");
  }

  @Override
  Command command() {
    Command command =
        workspace
            .command(program)
            .addAll(memberFlags())
            .add("--logger=zap")
            .add("--listen-client-urls=" + endpoint(), "--advertise-client-urls=" + endpoint())
            .add("--listen-peer-urls=" + peerUrl(peerPort));
    if (System.getProperty("os.arch").equals("aarch64")) {
      command.env("ETCD_UNSUPPORTED_ARCH", "arm64");
    }
    if (settings.tls != null) {
      command.add("--cert-file=" + settings.tls.serverCertificate());
      command.add("--key-file=" + settings.tls.serverKey());
    }
    return command.addAll(settings.flags);
  }

  private List<String> memberFlags() {
    List<String> cluster = peerPorts.stream().map(p -> "member" + p + "=" + peerUrl(p)).toList();
    return List.of(
        "--name=member" + peerPort,
        "--data-dir=" + dataFolder,
        "--initial-advertise-peer-urls=" + peerUrl(peerPort),
        "--initial-cluster=" + String.join(",", cluster));
  }

  @Override
  boolean listens(String log) {
    return log.contains("now serving peer/client/metrics");
  }

  @Override
  boolean answers() {
    return http("/health", null).contains("\"health\":\"true\"");
  }

  private String peerUrl(int port) {
    return "http://" + host() + ":" + port;
  }

  private String http(String path, @Nullable String body) {
    try {
      HttpURLConnection http =
          (HttpURLConnection) URI.create(endpoint() + path).toURL().openConnection(Proxy.NO_PROXY);
      if (http instanceof HttpsURLConnection https && settings.tls != null) {
        https.setSSLSocketFactory(settings.tls.sslContext().getSocketFactory());
      }
      http.setConnectTimeout(30_000);
      http.setReadTimeout(30_000);
      http.setRequestProperty("Connection", "close");
      if (body != null) {
        http.setDoOutput(true);
        http.setRequestProperty("Content-Type", "application/json");
        try (OutputStream out = http.getOutputStream()) {
          out.write(body.getBytes(UTF_8));
        }
      }
      boolean ok = http.getResponseCode() == HttpURLConnection.HTTP_OK;
      try (InputStream in = ok ? http.getInputStream() : http.getErrorStream()) {
        String reply = in == null ? "" : new String(in.readAllBytes(), UTF_8);
        if (!ok) {
          throw new IllegalStateException(this + " refused " + path + ": " + reply);
        }
        return reply;
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String json(String text) {
    return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }

  /** Settings for a single member, or for every member of a cluster. */
  public static final class Builder {
    private final List<String> flags = new ArrayList<>();
    private @Nullable String user;
    private @Nullable String password;
    private @Nullable Certificates tls;

    private Builder() {}

    /** Turns on authentication. The user has the root role, and root has the same password. */
    public Builder user(String name, String password) {
      this.user = name;
      this.password = password;
      return this;
    }

    /** Serves clients over TLS only. */
    public Builder tls(Certificates certificates) {
      this.tls = certificates;
      return this;
    }

    /**
     * Sets the election timeout, 1 s by default. The shortest lease is one and a half times this,
     * rounded up to seconds: 2 s by default, 1 s with 600 ms. A short timeout risks needless
     * elections in a cluster on a loaded machine.
     */
    public Builder electionTimeout(Duration timeout) {
      long millis = timeout.toMillis();
      return flags("--election-timeout=" + millis, "--heartbeat-interval=" + millis / 10);
    }

    /** Adds command-line flags, such as {@code --auth-token-ttl=2}. */
    public Builder flags(String... flags) {
      this.flags.addAll(List.of(flags));
      return this;
    }

    /** Starts a single member. */
    public EtcdServer launch() {
      Path program = Programs.require("etcd");
      EtcdServer server =
          Ports.retryingClashes(
              () -> {
                int peerPort = Ports.free();
                return launched(new EtcdServer(program, this, peerPort, List.of(peerPort)));
              });
      try {
        server.enableAuth();
        return server;
      } catch (RuntimeException e) {
        server.close();
        throw e;
      }
    }

    private Builder copy() {
      Builder copy = new Builder();
      copy.flags.addAll(flags);
      copy.user = user;
      copy.password = password;
      copy.tls = tls;
      return copy;
    }
  }
}
