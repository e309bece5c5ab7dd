@param Frame frame
@param JobPage page
<section class="card" id="history">
  <header>
    <h2>History</h2>
    <nav class="filters" aria-label="Filter by outcome">
      <a id="only-all" data-in-place href="${page.link("").href()}" aria-current="${page.filter.isEmpty() ? "true" : null}">All ${page.history.size()}</a>
      @for(Mark mark : Mark.values())
        @if((page.count(mark) > 0 && mark != Mark.RUNNING) || page.filter.orElse(null) == mark)
          <a id="only-${Words.id(mark)}" data-in-place href="${page.link(Words.id(mark)).href()}" aria-current="${page.filter.orElse(null) == mark ? "true" : null}">${Words.label(mark)} ${page.count(mark)}</a>
        @endif
      @endfor
    </nav>
  </header>
  <table class="history">
    <thead>
      <tr><th>Firing</th><th>Outcome</th><th>Started</th><th>Duration</th><th>Replica</th><th>Started by</th><th><span class="unseen">Action</span></th></tr>
    </thead>
    @for(Run run : page.rows)
      <tbody id="${run.id()}">
        <tr>
          <th scope="row">
            <a class="plain" href="${page.permalink(run)}">@if(run.firing().isPresent())@template.time(at = run.firing().get())@else No set time@endif</a>
            @if(run.spansFirings())<small>to @template.time(at = run.end())</small>@endif
            @if(page.job.schedules().size() > 1)<small class="text">${run.entry().schedule()}</small>@endif
          </th>
          <td class="state">@template.badge(of = run.mark())</td>
          @if(run.attempt().isPresent())
            !{var attempt = run.attempt().get();}
            <td data-label="Started">@template.time(at = run.start(), now = frame.now())</td>
            <td data-label="Duration">${run.duration().map(Words::duration).orElse("–")}</td>
            <td data-label="Replica">
              <span class="text" title="${attempt.owner().toString()}, token ${attempt.token()}">${Words.replica(attempt.owner())}</span>
              @if(attempt.owner().traceId() != null)<small class="text">Trace ${attempt.owner().traceId()}</small>@endif
            </td>
            <td data-label="Started by"><span class="text">${attempt.requester().orElse(Words.origin(attempt.origin()))}</span>@if(attempt.attempt() > 1)<span class="muted">, attempt ${attempt.attempt()}</span>@endif</td>
          @else
            <td colspan="4" class="wide">${run.error()}</td>
          @endif
          <td class="end">
            @if(frame.canAct() && run.again().isPresent())
              <a class="${run.mark() == Mark.SUCCEEDED ? "button small quiet" : "button small"}" data-dialog href="${run.again().get()}">${run.spansFirings() ? "Backfill" : "Rerun"}</a>
            @endif
          </td>
        </tr>
        @if(run.mark().isFailure() && !run.error().isEmpty())
          <tr class="why"><td colspan="7"><pre class="text error">${run.error()}</pre></td></tr>
        @endif
      </tbody>
    @endfor
  </table>
  @if(page.rows.size() < page.matching)
    <div class="pager" id="more">
      <span>The newest ${page.rows.size()} of ${page.matching}</span>
      <a class="button small" data-in-place href="${page.link(page.filter.map(Words::id).orElse("")).with("show", "all").href()}">Show all</a>
    </div>
  @endif
</section>
