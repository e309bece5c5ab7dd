package dev.soloist.internal.dashboard;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.soloist.Holder;
import dev.soloist.LockAdmin;
import dev.soloist.LockStoreException;
import dev.soloist.jobs.HistoryEntry;
import dev.soloist.jobs.JobRequest;
import dev.soloist.jobs.RequestOptions;
import dev.soloist.spi.Settings;
import java.lang.System.Logger.Level;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Optional;

/** Asks for a confirmation on a GET, and acts on the POST that confirms it. */
final class Actions {
  private static final System.Logger LOG = System.getLogger("dev.soloist.dashboard");

  private final LockAdmin admin;

  Actions(LockAdmin admin) {
    this.admin = admin;
  }

  Response handle(Request request, Frame frame) {
    Confirmation form =
        new Confirmation(
            Settings.choice("the action", request.get("do"), Action.class),
            Settings.name("the name", request.get("name")));
    if (request.isPost()) {
      try {
        return Response.redirect(
            perform(form.action, form.name, request, requireNonNull(frame.user())).href());
      } catch (IllegalArgumentException | IllegalStateException refusal) {
        form.error = requireNonNullElse(refusal.getMessage(), refusal.toString());
      } catch (LockStoreException e) {
        if (e.isInDoubt()) {
          throw e;
        }
        // Such as a store that cannot end a holder. One that is down fails again below.
        form.error = requireNonNullElse(e.getMessage(), e.toString());
      }
    }
    fill(form, request, frame.now());
    return frame.render(form.error.isEmpty() ? 200 : 409, "confirm", form);
  }

  private void fill(Confirmation form, Request request, Instant now) {
    if (form.action == Action.RELEASE) {
      form.holders = admin.inspect(form.name).holders();
      return;
    }
    form.schedules = admin.job(form.name).schedules();
    if (form.action == Action.RERUN) {
      form.from = time(request, "firing");
      form.succeeded =
          admin
              .history(form.name)
              .anyMatch(
                  entry ->
                      entry instanceof HistoryEntry.Attempt attempt
                          && attempt.firing().equals(Optional.of(form.from))
                          && attempt.result() == HistoryEntry.Result.SUCCEEDED);
    } else if (form.action == Action.BACKFILL) {
      form.from =
          request.get("from").isEmpty() ? defaultStart(form.name, now) : time(request, "from");
      form.to = request.get("to").isEmpty() ? now : time(request, "to");
      if (!request.get("preview").isEmpty()) {
        form.preview =
            admin
                .request(form.name, request.get("preview"))
                .filter(JobRequest::isDryRun)
                .map(Progress::new);
      }
    }
  }

  /** Goes back twenty entries, which suits the job whether it fires each second or each month. */
  private Instant defaultStart(String job, Instant now) {
    return Run.of(admin.job(job), admin.history(job).limit(20), now)
        .flatMap(run -> run.firing().stream())
        .min(Instant::compareTo)
        .orElse(now.minus(Duration.ofDays(1)));
  }

  /** Returns where the operator goes next. */
  private Link perform(Action action, String name, Request request, String user) {
    boolean force = !request.get("force").isEmpty();
    RequestOptions options = RequestOptions.defaults().withRequester(user).withForce(force);
    if (!request.get("schedule").isEmpty()) {
      options = options.withSchedule(request.get("schedule"));
    }
    switch (action) {
      case RUN -> admin.trigger(name, options);
      case RERUN -> admin.rerun(name, time(request, "firing"), options);
      case BACKFILL -> {
        boolean dryRun = request.get("confirmed").isEmpty();
        JobRequest asked =
            admin.backfill(
                name, time(request, "from"), time(request, "to"), options.withDryRun(dryRun));
        if (dryRun) {
          return Link.action(action, name)
              .with("from", asked.from())
              .with("to", asked.to())
              .with("schedule", asked.schedule())
              .with("force", force ? "on" : "")
              .with("preview", asked.id());
        }
      }
      case PAUSE -> admin.pause(admin.job(name).name());
      case RESUME -> admin.resume(name);
      case RETIRE ->
          require(
              admin.forget(name),
              "A live replica still declares the job. Remove it from the code first.");
      case CANCEL ->
          require(admin.cancel(name, request.get("request")), "The request is already over.");
      case RELEASE -> {
        List<Holder> holders = admin.inspect(name).holders();
        require(
            Confirmation.tokens(holders).equals(request.get("tokens")),
            "The lock has changed hands since you looked, so it was not released.");
        admin.forceRelease(name);
      }
    }
    LOG.log(
        Level.INFO,
        () -> "%s: %s, by %s".formatted(action.verb, Settings.quote(name), Settings.quote(user)));
    return action == Action.RELEASE ? Link.to("locks") : Link.job(name);
  }

  private static void require(boolean condition, String otherwise) {
    if (!condition) {
      throw new IllegalStateException(otherwise);
    }
  }

  /**
   * Reads an instant from a link, or a local time from a form. A range in local times takes in the
   * whole of its last second, and both readings of a time that daylight saving repeats.
   */
  private static Instant time(Request request, String field) {
    String text = request.get(field).strip();
    try {
      if (text.endsWith("Z")) {
        return Instant.parse(text);
      }
      String zone = request.get("zone");
      ZonedDateTime local =
          LocalDateTime.parse(text).atZone(ZoneId.of(zone.isEmpty() ? "UTC" : zone));
      return field.equals("to")
          ? local.withLaterOffsetAtOverlap().withNano(999_000_000).toInstant()
          : local.toInstant();
    } catch (DateTimeException e) {
      throw new IllegalArgumentException(
          "The field " + field + " must be a time such as 2026-03-01T02:00:00Z, in a known zone.",
          e);
    }
  }
}
