@import dev.soloist.jobs.JobRequest
@param Frame frame
@param JobPage page
<section class="card" id="requests">
  <header><h2>Requests</h2></header>
  <ul class="requests">
    @for(Progress progress : page.requests)
      !{var request = progress.request();}
      <li id="request-${request.id()}">
        <div>
          <b>${progress.title()}</b>
          @if(request.kind() == JobRequest.Kind.RERUN)
            of @template.time(at = request.from())
          @elseif(request.kind() == JobRequest.Kind.BACKFILL)
            from @template.time(at = request.from()) to @template.time(at = request.to())
          @endif
          <small>Asked by <span class="text">${request.requester()}</span>, @template.time(at = request.requestedAt(), now = frame.now())</small>
        </div>
        <div>
          @if(!request.state().isOver() || progress.done() > 0)
            <progress class="${Words.id(request.state())}" aria-label="Firings run" max="${Math.max(1, progress.toRun().size())}" value="${progress.done() == 0 ? null : "" + progress.done()}"></progress>
          @endif
          <small class="text">${progress.summary()} ${request.reason().orElse("")}</small>
        </div>
        <div class="buttons">
          @if(frame.canAct() && !request.state().isOver())
            <a class="button small" data-dialog href="${Link.action(Action.CANCEL, page.job.name()).with("request", request.id()).href()}">Cancel</a>
          @endif
          @template.badge(of = request.state())
        </div>
      </li>
    @endfor
  </ul>
</section>
