@import dev.soloist.jobs.JobState
@param Frame frame
@param JobPage page
!{var job = page.job;}
!{var replicas = Jobs.replicas(job);}
@template.layout(frame = frame, title = job.name(), tab = "jobs", content = @`
  <a class="back" href="./">← All jobs</a>
  <div class="heading">
    <div class="titled"><h1 class="text">${job.name()}</h1> @template.badge(of = job.state())</div>
    @if(frame.canAct())
      <div class="buttons">
        @if(!job.status().paused() && !replicas.isEmpty())
          <a id="do-run" class="button primary" data-dialog href="${page.action(Action.RUN)}">@template.icon(name = "running")Run now</a>
          <a id="do-backfill" class="button" data-dialog href="${page.action(Action.BACKFILL)}">Backfill</a>
        @endif
        <a id="do-pause" class="button" data-dialog href="${page.action(job.status().paused() ? Action.RESUME : Action.PAUSE)}">${job.status().paused() ? "Resume" : "Pause"}</a>
        @if(replicas.isEmpty() && !job.isRetired())
          <a id="do-retire" class="button" data-dialog href="${page.action(Action.RETIRE)}">Retire</a>
        @endif
      </div>
    @endif
  </div>
  @if(page.problem.isPresent())
    !{var problem = page.problem.get();}
    <div class="notice ${Words.id(job.state())}" id="problem">
      @template.icon(name = Words.id(job.state()))
      <p><b>${problem.lead()}@if(problem.time().isPresent()) at @template.time(at = problem.time().get())@endif</b><br><span class="text">${problem.detail()}</span></p>
      @if(frame.canAct() && problem.run().flatMap(Run::again).isPresent())
        <a class="button" data-dialog href="${problem.run().flatMap(Run::again).get()}">Rerun this firing</a>
      @endif
    </div>
  @elseif(job.state() == JobState.PAUSED)
    <div class="notice paused" id="paused">@template.icon(name = "paused")<p>Every replica skips this job until it is resumed.</p></div>
  @endif
  @if(job.replicasDisagree())
    <div class="notice overdue" id="disagree">@template.icon(name = "lost")<p>The replicas declare different schedules, as they may in a deploy. The job runs at the times of all of them.</p></div>
  @endif
  <dl class="card facts" id="facts">
    <div>
      <dt>Schedule</dt>
      @for(var schedule : job.schedules())
        <dd>
          <span class="text">${Words.schedule(schedule.description())}</span>
          <small class="text">${Jobs.details(schedule)}</small>
        </dd>
      @else
        <dd>Not declared<small>It is started from outside, as by a crontab.</small></dd>
      @endfor
    </div>
    <div>
      <dt>Next firing</dt>
      <dd>
        @if(Jobs.nextFiring(job).isPresent())
          @template.due(at = Jobs.nextFiring(job).get(), now = frame.now())<small>@template.time(at = Jobs.nextFiring(job).get())</small>
        @else
          None known
        @endif
        @if(job.pendingRetries() > 0)<small>Pending retries: ${job.pendingRetries()}</small>@endif
      </dd>
    </div>
    <div>
      <dt>Last run</dt>
      <dd>
        @if(page.lastRun().isPresent())
          !{var last = page.lastRun().get();}
          @template.time(at = last.start(), now = frame.now())<small class="text">${Words.label(last.mark())} on ${Words.replica(last.attempt().get().owner())}</small>
        @elseif(job.status().lastRun().isPresent())
          !{var last = job.status().lastRun().get();}
          @template.time(at = last.startedAt(), now = frame.now())<small class="text">${job.status().isRunning(last) ? "Running" : Words.label(last.outcome())} on ${Words.replica(last.owner())}</small>
        @else
          Never
        @endif
      </dd>
    </div>
    <div>
      <dt>Replicas</dt>
      <dd><a href="replicas">${replicas.isEmpty() ? "None" : Words.number(replicas.size())} live</a><small class="text">${Jobs.names(replicas)}</small></dd>
    </div>
  </dl>
  @if(!page.requests.isEmpty())
    @template.requests(frame = frame, page = page)
  @endif
  @if(page.history.isEmpty())
    <section class="card empty" id="no-history">
      <h2>No history</h2>
      <p>${job.status().lastRun().isEmpty() ? "The job has not run yet." : "The job has run, but has no history: that is turned off, not written yet, or its replicas are of release 0.1.0."}</p>
    </section>
  @else
    @template.charts(page = page)
    @template.history(frame = frame, page = page)
  @endif
`)
