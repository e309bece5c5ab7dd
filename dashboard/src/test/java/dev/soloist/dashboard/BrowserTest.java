package dev.soloist.dashboard;

import static dev.soloist.dashboard.Browser.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.soloist.Firing;
import dev.soloist.Lease;
import dev.soloist.LockAdmin;
import dev.soloist.Locker;
import dev.soloist.jobs.JobState;
import dev.soloist.jobs.RequestOptions;
import dev.soloist.servers.RedisServer;
import dev.soloist.servers.TcpProxy;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;

/** An operator in Chromium, in India's zone, and two replicas in JVMs of their own, on Redis. */
class BrowserTest {
  private static final String STORE_PASSWORD = "store-s3cret";
  private static final String PASSWORD = "viewer-s3cret";
  private static final ZoneId VIEWERS_ZONE = ZoneId.of("Asia/Kolkata");

  /** The daily jobs' last firing. The next one is too far off to disturb a test. */
  private static Instant lastDaily;

  private static final List<Process> replicas = new ArrayList<>();
  @TempDir static Path folder;
  private static RedisServer redis;
  private static Locker locker;
  private static LockAdmin admin;
  private static DashboardServer server;
  private static Browser browser;

  @BeforeAll
  static void start() throws IOException {
    redis = RedisServer.builder().password(STORE_PASSWORD).launch();
    lastDaily = Instant.now().minus(Duration.ofHours(12)).truncatedTo(ChronoUnit.MINUTES);
    LocalTime daily = LocalTime.ofInstant(lastDaily, ZoneOffset.UTC);
    replicas.add(ReplicaMain.start(redis.url(), "web-1", Duration.ZERO, folder, daily));
    replicas.add(ReplicaMain.start(redis.url(), "web-2", Duration.ofSeconds(90), folder, daily));
    locker = Locker.open(redis.url());
    admin = locker.admin();
    server = Dashboard.of(admin).password(PASSWORD).actions(true).start(0);
    browser = new Browser();
    browser.signIn("ops", PASSWORD);
    eventually()
        .until(
            () ->
                admin
                            .registry()
                            .filter(job -> job.schedules().get(0).replicas().size() == 2)
                            .count()
                        == 4
                    && admin.job("billing").state() == JobState.FAILING);
  }

  @AfterAll
  static void stop() throws Exception {
    replicas.forEach(replica -> replica.destroyForcibly().onExit().join());
    for (AutoCloseable each : new AutoCloseable[] {browser, server, locker, redis}) {
      if (each != null) {
        each.close();
      }
    }
  }

  @BeforeEach
  void useADesktop() {
    browser.resize(1280, 800);
  }

  @AfterEach
  void noScriptFailedAndNothingBrokeThePolicy() throws IOException {
    Files.deleteIfExists(folder.resolve(ReplicaMain.HOLD));
    browser.open(URI.create("about:blank"));
    assertThat(browser.complaints())
        .allMatch(line -> line.matches("http://127\\.0\\.0\\.1:.*Failed to load resource.*"));
  }

  @Test
  void aFailureComesFirstWithItsCauseAndItsFiringCanBeRerun() throws IOException {
    open("");
    browser.awaitText(
        "#job-billing", "Failing", "every 2 s", "IOException: The gateway did not answer");
    assertThat(browser.texts(".jobs tbody th"))
        .containsSubsequence("billing", "archive", "reports");
    assertThat(browser.find("#job-billing .strip").getAccessibleName()).contains("failed");
    browser.find("#job-billing .mark.failed use[href='#i-failed']");

    browser.press("#job-billing .button");
    browser.awaitText("dialog", "Rerun: billing");
    Instant firing =
        Instant.parse(browser.all("dialog [name=firing]").get(0).getDomProperty("value"));
    browser.press("#confirm");

    browser.awaitText("#requests", "Asked by ops", "1 of 1 firing run", "Succeeded");
    browser.awaitText("#history tbody:has(.succeeded)", local(firing), "ops, attempt 2");
    assertThat(ReplicaMain.runs(folder, "billing")).filteredOn(firing::equals).hasSize(2);
    assertThat(browser.texts("#timeline .label")).contains("web-1", "web-2");
    assertThat(browser.all("#timeline .failed .bar")).isNotEmpty();
    assertThat(browser.all("#durations .succeeded .column")).isNotEmpty();

    browser.press("#only-succeeded");
    eventually()
        .untilAsserted(
            () -> assertThat(browser.texts("#history .badge")).containsExactly("Succeeded"));
    assertThat(browser.driver.getCurrentUrl()).endsWith("job?name=billing&outcome=succeeded");
  }

  @Test
  void aRunIsConfirmedAndFollowedAndOneThatSucceededIsRepeatedOnlyByForce() throws IOException {
    Files.createFile(folder.resolve(ReplicaMain.HOLD));
    open("job?name=reports");
    browser.press("#do-run");
    browser.awaitText("dialog[open]", "Run now: reports");
    browser.type(Keys.ESCAPE);
    eventually().until(() -> browser.all("dialog[open]").isEmpty());
    assertThat(browser.driver.switchTo().activeElement()).isEqualTo(browser.find("#do-run"));
    assertThat(admin.job("reports").requests()).isEmpty();

    browser.find("#do-run").click();
    browser.find("#confirm").click();
    browser.awaitText("#requests", "0 of 1 firing run", "Running");
    Files.delete(folder.resolve(ReplicaMain.HOLD));
    browser.awaitText("#requests", "1 of 1 firing run", "Succeeded");
    browser.awaitText("#facts", "Succeeded on web-");
    List<Instant> runs = ReplicaMain.runs(folder, "reports");
    assertThat(runs).hasSize(1);

    browser.press("#history tbody .button");
    browser.awaitText("dialog[open]", "This firing has succeeded");
    browser.press("#confirm");
    browser.find("dialog [name=force]:user-invalid").click();
    browser.press("#confirm");
    eventually()
        .untilAsserted(
            () ->
                assertThat(ReplicaMain.runs(folder, "reports"))
                    .containsExactly(runs.get(0), runs.get(0)));
    assertThat(admin.job("reports").requests()).hasSize(2);
  }

  @Test
  void aBackfillInTheViewersZoneIsPreviewedAndThenRunsOldestFirst() throws IOException {
    Instant first = lastDaily.minus(Duration.ofDays(2));
    open("job?name=archive");
    browser.press("#do-backfill");
    browser.awaitText("dialog[open]", "Times are in Asia/");
    for (var field : Map.of("from", first, "to", lastDaily).entrySet()) {
      browser.script(
          "arguments[0].value = arguments[1]",
          browser.find("dialog [name=" + field.getKey() + "]"),
          local(field.getValue()).replace(' ', 'T'));
    }
    browser.press("#confirm");
    browser.awaitText("dialog[open]", "3 firings will run", local(first), local(lastDaily));
    assertThat(ReplicaMain.runs(folder, "archive")).isEmpty();

    browser.press("#confirm");
    browser.awaitText("#requests", "Backfill", "3 of 3 firings run", "Succeeded");
    assertThat(ReplicaMain.runs(folder, "archive"))
        .containsExactly(first, first.plus(Duration.ofDays(1)), lastDaily);
  }

  @Test
  void aJobIsPausedAndResumedByKeyboardAlone() {
    open("job?name=archive");
    for (boolean paused : List.of(true, false)) {
      browser.awaitText("#do-pause", paused ? "Pause" : "Resume");
      browser.press("#do-pause");
      browser.find("dialog[open] #dismiss:focus");
      browser.type(Keys.TAB, Keys.ENTER);
      browser.awaitText(".titled .badge", paused ? "Paused" : "OK");
      assertThat(admin.inspect("archive").paused()).isEqualTo(paused);
    }
  }

  @Test
  void locksShowTheirLeaderAndCanBeReleasedByForce() throws InterruptedException {
    try (Lease held = locker.acquire("import")) {
      open("locks");
      browser.awaitText("#lock-relay", "Leader", "web-");
      browser.awaitText("#lock-import", "Exclusive", "" + held.token());
      browser.press("#lock-import .button");
      browser.awaitText("dialog[open]", "its holder is not stopped");
      browser.press("#confirm");
      eventually().until(() -> browser.all("#lock-import").isEmpty());
      assertThat(admin.inspect("import").holders()).isEmpty();
    }
  }

  @Test
  void replicasShowTheirVersionsAndClocks() {
    open("replicas");
    browser.awaitText("h1", "2 live replicas");
    assertThat(browser.texts("tbody").get(0)).contains("web-1", admin.replicas().get(0).version());
    assertThat(browser.texts("tbody").get(1)).containsPattern("(?s)web-2.*1 min [23]\\d s ahead");
  }

  @Test
  void usersTextStaysTextAndNoPageOverflowsAPhone() {
    admin.trigger(ReplicaMain.ODD_NAME, RequestOptions.defaults().withRequester("<b id=injected>"));
    browser.resize(360, 740);
    open("?q=injected");
    browser.awaitText("#list", ReplicaMain.ODD_NAME, ReplicaMain.ODD_MESSAGE);
    assertFitsAndIsPlain();
    browser.press("#list th a");
    browser.awaitText("#history", ReplicaMain.ODD_MESSAGE, "<b id=injected>");
    assertThat(browser.texts("h1")).containsExactly(ReplicaMain.ODD_NAME);
    browser.press("#do-backfill");
    browser.awaitText("dialog[open]", ReplicaMain.ODD_NAME);
    assertFitsAndIsPlain();
    for (String page :
        List.of(
            "",
            "job?name=billing",
            "locks",
            "replicas",
            "job?name=" + URLEncoder.encode("<p id=injected>", UTF_8))) {
      open(page);
      assertFitsAndIsPlain();
    }
  }

  private static void assertFitsAndIsPlain() {
    assertThat(browser.all("#injected")).isEmpty();
    assertThat(
            browser.script(
                "return [...document.querySelectorAll('html, .card')]"
                    + ".filter(e => e.scrollWidth > e.clientWidth).map(e => e.tagName + '#' + e.id).join()"))
        .as("too wide on %s", browser.driver.getCurrentUrl())
        .isEqualTo("");
  }

  @Test
  void updatesKeepTheReadersPlaceAndTheAddressCanBeShared() throws IOException {
    try (Locker many = Locker.open(redis.url() + "?namespace=many");
        DashboardServer dashboard = Dashboard.of(many.admin()).start(0)) {
      for (int i = 100; i < 220; i++) {
        many.jobs().run("tenant-" + i, Firing.manual(), lease -> {});
      }
      browser.open(dashboard.uri());
      WebElement link = browser.find("#job-tenant-140 a");
      browser.script("arguments[0].focus()", link);
      String top = "return Math.round(arguments[0].getBoundingClientRect().top)";
      Object before = browser.script(top, link);

      many.jobs().run("a-newcomer", Firing.manual(), lease -> {});
      browser.awaitText("#list", "a-newcomer");
      assertThat(browser.driver.switchTo().activeElement()).isEqualTo(link);
      assertThat((Long) browser.script(top, link) - (Long) before).isBetween(-1L, 1L);

      browser.type("/", "TENANT-1");
      browser.awaitText("#pager", "1–50 of 100");
      assertThat(browser.find("#search:focus").getDomProperty("value")).isEqualTo("TENANT-1");
      browser.press("#pager [rel=next]");
      browser.awaitText("#pager", "51–100 of 100");
      assertThat(browser.driver.getCurrentUrl()).endsWith("/?q=TENANT-1&page=2");
      assertThat(browser.texts("tbody th")).startsWith("tenant-150").endsWith("tenant-199");
    }
  }

  @Test
  void zoneAndThemeFollowTheViewerAndTheirChoiceIsKept() {
    Instant next = lastDaily.plus(Duration.ofDays(1));
    String background = "return getComputedStyle(document.body).backgroundColor";
    open("job?name=reports");
    browser.awaitText("#facts", local(next));
    Object light = browser.script(background);

    browser.press("#zone");
    browser.press("#theme");
    browser.driver.navigate().refresh();
    browser.awaitText("#facts", next.toString().replace('T', ' ').replace("Z", " UTC"));
    assertThat(browser.script(background)).isNotEqualTo(light);
    browser.script("localStorage.clear()");
  }

  @Test
  void anEmptyStoreHelpsAndOneThatIsDownSaysSoUntilItIsBack() throws IOException {
    try (TcpProxy proxy = TcpProxy.to(redis);
        Locker empty = Locker.open(proxy.url() + "?namespace=empty");
        DashboardServer dashboard = Dashboard.of(empty.admin()).start(0)) {
      browser.open(dashboard.uri());
      browser.awaitText("main", "No jobs yet", "@SingletonJob");
      assertThat(browser.driver.getPageSource()).doesNotContain(STORE_PASSWORD);

      proxy.cut();
      browser.awaitText(
          "#outage:not([hidden])", "The store is not available", "What you see is from");
      browser.driver.navigate().refresh();
      browser.awaitText("h1", "The store is not available");
      assertThat(browser.driver.getPageSource()).doesNotContain(STORE_PASSWORD);

      proxy.heal();
      browser.awaitText("h1", "No jobs yet");
    }
  }

  @Test
  void aFormOfAnotherOriginCannotActForASignedInViewer() throws IOException {
    byte[] form =
        "<form method=post action='%saction?do=pause&name=reports'><button>Go</button></form>"
            .formatted(server.uri())
            .getBytes(UTF_8);
    HttpServer other =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    other.createContext(
        "/",
        exchange -> {
          try (exchange) {
            exchange.getResponseHeaders().set("Content-Type", "text/html");
            exchange.sendResponseHeaders(200, form.length);
            exchange.getResponseBody().write(form);
          }
        });
    other.start();
    try {
      browser.open(URI.create("http://127.0.0.1:" + other.getAddress().getPort()));
      browser.press("button");
      browser.awaitText("body", "another site");
      assertThat(admin.inspect("reports").paused()).isFalse();
    } finally {
      other.stop(0);
    }
  }

  private static void open(String page) {
    browser.open(URI.create(server.uri() + page));
  }

  private static String local(Instant time) {
    return DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss").format(time.atZone(VIEWERS_ZONE));
  }
}
