package dev.soloist.jobrunr;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Lease;
import java.util.List;
import java.util.stream.Stream;
import org.jobrunr.jobs.JobDetails;
import org.jobrunr.jobs.context.JobContext;
import org.jobrunr.jobs.lambdas.JobRequest;
import org.jobrunr.jobs.lambdas.JobRequestHandler;
import org.jobrunr.jobs.states.FailedState;
import org.jobrunr.jobs.states.StateName;
import org.jobrunr.scheduling.JobRequestScheduler;
import org.jobrunr.scheduling.JobScheduler;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.aop.framework.ProxyFactory;

/** Wherever the annotation stands, it either guards the job or stops it with the reason. */
public class PlacementTest extends ServerFixture {

  public record Invoice(String customer) implements JobRequest {
    @Override
    public Class<InvoiceHandler> getJobRequestHandler() {
      return InvoiceHandler.class;
    }
  }

  public class InvoiceHandler implements JobRequestHandler<Invoice> {
    @Override
    @JobMutex("invoice-%0.customer")
    public void run(Invoice request) throws Exception {
      work();
    }
  }

  @Test
  void requestHandlerIsKeyedByAPropertyOfItsRequest() {
    beans.put(InvoiceHandler.class, new InvoiceHandler());
    start(1);

    awaitCleanSuccess(new JobRequestScheduler(storage).enqueue(new Invoice("acme")).asUUID());

    assertThat(lockNames()).containsExactly("invoice-acme");
  }

  @JobMutex("reports")
  public class Reports {
    public void daily() throws Exception {
      work();
    }

    @JobMutex("yearly")
    public void yearly() throws Exception {
      work();
    }
  }

  @Test
  void classGuardsItsJobsUnlessAMethodHasItsOwnEvenBehindASubclassProxy() {
    beans.put(
        Reports.class,
        new Reports() {
          @Override
          public void yearly() throws Exception {
            work();
          }
        });
    start(1);

    awaitCleanSuccess(enqueue(Reports.class, "daily"));
    awaitCleanSuccess(enqueue(Reports.class, "yearly"));

    assertThat(lockNames()).containsExactly("reports", "yearly");
  }

  public interface Mailer {
    void send(String to) throws Exception;
  }

  public class SmtpMailer implements Mailer {
    @Override
    @JobMutex("mail-%0")
    public void send(String to) throws Exception {
      work();
    }
  }

  @Test
  void annotationOnTheBeanBehindAnInterfaceGuardsTheJob() {
    beans.put(Mailer.class, new SmtpMailer());
    start(1);

    awaitCleanSuccess(new JobScheduler(storage).<Mailer>enqueue(m -> m.send("ops")).asUUID());

    assertThat(lockNames()).containsExactly("mail-ops");
  }

  @Test
  void annotationOnTheBeanBehindSpringsInterfaceProxyGuardsTheJob() {
    Object proxy = new ProxyFactory(new SmtpMailer()).getProxy();
    assertThat(proxy).isNotInstanceOf(SmtpMailer.class);
    beans.put(Mailer.class, proxy);
    start(1);

    awaitCleanSuccess(enqueue(Mailer.class, "send", "ops"));

    assertThat(lockNames()).containsExactly("mail-ops");
  }

  public interface Importer<T> {
    @JobMutex("import-%0")
    void load(T source) throws Exception;
  }

  public class FileImporter implements Importer<String> {
    @Override
    public void load(String source) throws Exception {
      work();
    }
  }

  @Test
  void methodInheritsTheAnnotationOfAGenericInterface() {
    beans.put(FileImporter.class, new FileImporter());
    start(1);

    awaitCleanSuccess(enqueue(FileImporter.class, "load", "prices"));

    assertThat(lockNames()).containsExactly("import-prices");
  }

  public static class Cleaner {
    public static final Cleaner INSTANCE = new Cleaner();

    @JobMutex("sweep")
    public static void sweep() {
      assertThat(Lease.current().map(Lease::name)).contains("sweep");
    }

    @JobMutex("mop")
    public void mop() {
      assertThat(Lease.current().map(Lease::name)).contains("mop");
    }
  }

  @Test
  void jobsOutsideAContainerAreGuarded() {
    start(1);

    awaitCleanSuccess(enqueue(Cleaner.class, "sweep"));
    awaitCleanSuccess(enqueue(Cleaner.class, "mop"));
  }

  /** JobRunr 8.7 itself runs such jobs only on fields of the JDK, such as System.out. */
  @Test
  void jobOnAStaticFieldHasTheAnnotationOfThatFieldsObject() {
    JobDetails onField = new JobDetails(Cleaner.class.getName(), "INSTANCE", "mop", List.of());

    assertThat(Annotations.find(JobTarget.declaredBy(onField)).value()).isEqualTo("mop");
  }

  @Test
  void jobWhoseMethodIsGoneFailsInJobRunrsOwnWay() {
    start(1);

    FailedState failed = awaitState(enqueue("removed"), StateName.FAILED).getJobState();

    assertThat(failed.getMessage()).isEqualTo("Job method not found");
  }

  public class OnHelper {
    public void run() throws Exception {
      helper();
    }

    @JobMutex("helper")
    void helper() throws Exception {
      work();
    }
  }

  @Test
  void annotationOnAHelperFailsTheJobBeforeItRuns() {
    beans.put(OnHelper.class, new OnHelper());
    start(1);

    assertThat(awaitFailure(enqueue(OnHelper.class, "run")))
        .contains("OnHelper.helper has no effect");
    assertThat(runs).isEmpty();
  }

  @JobMutex("request")
  public record MarkedRequest(String id) implements JobRequest {
    @Override
    public Class<MarkedHandler> getJobRequestHandler() {
      return MarkedHandler.class;
    }
  }

  public static class MarkedHandler implements JobRequestHandler<MarkedRequest> {
    @Override
    public void run(MarkedRequest request) {}
  }

  @Test
  void annotationOnARequestFailsTheJob() {
    start(1);

    assertThat(awaitFailure(enqueue(MarkedHandler.class, "run", new MarkedRequest("1"))))
        .contains("move it to the request's handler");
  }

  @Test
  void argumentThatMakesNoValidNameFailsOnlyItsOwnJob() {
    start(1);

    assertThat(awaitFailure(enqueue("invoice", "a\nb"))).contains("control characters");
    awaitCleanSuccess(enqueue("invoice", "acme"));

    assertThat(lockNames()).containsExactly("invoice-acme");
  }

  interface MissingArgument {
    @JobMutex("a-%1")
    void run(String only);
  }

  interface KeyedByContext {
    @JobMutex("a-%0")
    void run(JobContext context);
  }

  @JobMutex("a-%X{tenant}")
  interface UnknownPlaceholder {}

  @JobMutex("")
  interface NoName {}

  @JobMutex(value = "a", permits = 0)
  interface NoPermits {}

  @JobMutex(value = "a", maxHold = "soon")
  interface NoDuration {}

  static Stream<Arguments> mistakes() {
    return Stream.of(
        Arguments.of(MissingArgument.class, "uses %1"),
        Arguments.of(KeyedByContext.class, "is the JobContext"),
        Arguments.of(UnknownPlaceholder.class, "stray %"),
        Arguments.of(NoName.class, "1 to 512"),
        Arguments.of(NoPermits.class, "permits"),
        Arguments.of(NoDuration.class, "maxHold must be a duration"),
        Arguments.of(OnHelper.class, "only calls public methods"),
        Arguments.of(MarkedRequest.class, "it is a request"));
  }

  @ParameterizedTest
  @MethodSource("mistakes")
  void validationNamesTheClassAndTheMistake(Class<?> type, String message) {
    assertThatThrownBy(() -> JobMutexFilter.validate(type))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll(type.getName(), message);
  }
}
