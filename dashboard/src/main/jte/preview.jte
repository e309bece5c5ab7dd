@param Progress preview
@param String force
!{var request = preview.request();}
!{var toRun = preview.toRun();}
@if(!request.state().isOver())
  <p role="status">A replica is listing the firings.</p>
  <progress aria-label="Listing the firings"></progress>
@elseif(request.reason().isPresent())
  <div class="notice failed" role="alert">@template.icon(name = "failed")<p class="text">${request.reason().get()}</p></div>
@elseif(request.steps().isEmpty())
  <p role="status">The job has no firing in that range.</p>
@else
  <p role="status"><b>${Words.count(toRun.size(), "firing")} will run</b>@if(preview.leftOut() > 0), and ${Words.number(preview.leftOut())} will be left out@endif.</p>
  <ol class="steps" tabindex="0" aria-label="Firings">
    @for(var step : request.steps())
      <li class="${step.state().isLeftOut() ? "muted" : null}">@template.time(at = step.firing()) <span>${Words.step(step.state())}</span></li>
    @endfor
  </ol>
@endif
@if(!toRun.isEmpty())
  <%-- The range ends at the last firing shown, so that none which has come due since is added. --%>
  <input type="hidden" name="from" value="${toRun.get(0).firing().toString()}">
  <input type="hidden" name="to" value="${toRun.get(toRun.size() - 1).firing().toString()}">
  <input type="hidden" name="confirmed" value="yes">
  @if(!force.isEmpty())<input type="hidden" name="force" value="on">@endif
@endif
