@import dev.soloist.jobs.JobState
@import dev.soloist.jobs.RegisteredJob
@param Frame frame
@param Overview page
@template.layout(frame = frame, title = page.needAttention == 0 ? "Jobs" : "(" + page.needAttention + ") Jobs", tab = "jobs", content = @`
  @if(page.total == 0)
    <section class="card empty">
      <span class="emblem">@template.icon(name = "waiting")</span>
      <h1>No jobs yet</h1>
      <p>A job appears here as soon as a replica schedules it. In Spring Boot, that takes one annotation:</p>
      <pre>${"@Scheduled(cron = \"0 0 2 * * *\")\n@SingletonJob(name = \"billing\")\nvoid bill() { … }"}</pre>
      <p>From a shell or a crontab:</p>
      <pre>soloist run backup --every 1h -- ./backup.sh</pre>
      <p>If your jobs are running already, check that they use the same store and namespace as this dashboard: <code class="text">${frame.store()}</code></p>
    </section>
  @else
    <div class="heading">
      <div>
        <h1>${page.headline()}</h1>
        <p class="muted">${Words.count(page.total, "job")}, as of @template.time(at = page.readAt)</p>
      </div>
      @template.search(label = "Search jobs", search = page.search, state = page.state.map(Words::id).orElse(""))
    </div>
    <nav class="tiles" aria-label="Filter by state">
      <a href="${page.link("").href()}" aria-current="${page.state.isEmpty() ? "true" : null}"><span>${page.search.text().isEmpty() ? "All" : "Found"}</span> <b>${Words.number(page.found)}</b></a>
      @for(JobState state : Overview.STATES)
        <a class="${page.count(state) == 0 ? "none" : Words.id(state)}" href="${page.link(Words.id(state)).href()}" aria-current="${page.state.orElse(null) == state ? "true" : null}"><span>@template.icon(name = Words.id(state))${Words.label(state)}</span> <b>${Words.number(page.count(state))}</b></a>
      @endfor
    </nav>
    @if(page.paging.all().isEmpty())
      <section class="card empty">
        <span class="emblem retired">@template.icon(name = "search")</span>
        <h2>No job matches</h2>
        <p><a href="./">Show all jobs</a></p>
      </section>
    @else
      <div class="card" id="list">
        <table class="jobs">
          <thead>
            <tr><th>Job</th><th>State</th><th>Schedule</th><th>Next firing</th><th>Last firing</th><th>Recent outcomes</th></tr>
          </thead>
          @for(RegisteredJob job : page.paging.items())
            @template.jobRow(frame = frame, job = job, problem = page.problem(job).orElse(null))
          @endfor
        </table>
        @template.pager(paging = page.paging)
      </div>
      <p class="legend" id="legend">
        <span>Outcomes, oldest first:</span>
        @for(Mark mark : Mark.values())
          <span>@template.mark(mark = mark)${Words.label(mark)}</span>
        @endfor
      </p>
    @endif
  @endif
`)
