@param Frame frame
@param Confirmation page
!{var request = frame.request();}
!{var action = page.action;}
!{var preview = page.preview.orElse(null);}
!{boolean waiting = preview != null && !preview.request().state().isOver();}
!{boolean nothingToDo = preview != null ? waiting || preview.toRun().isEmpty() : action == Action.RELEASE && page.holders.isEmpty();}
@template.layout(frame = frame, title = action.verb, content = @`
  <form id="panel" class="card" method="post" action="action" data-done="${action.done}" data-waiting="${waiting}">
    <h1 id="panel-title">${action.verb}: <span class="text">${page.name}</span></h1>
    <p class="muted">${action.effect}</p>
    @if(!page.error.isEmpty())
      <div class="notice failed" role="alert">@template.icon(name = "failed")<p class="text">${page.error}</p></div>
    @endif
    <input type="hidden" name="do" value="${Words.id(action)}">
    <input type="hidden" name="name" value="${page.name}">
    @for(var field : request.csrf().entrySet())<input type="hidden" name="${field.getKey()}" value="${field.getValue()}">@endfor
    @if(page.schedules.size() > 1 && preview == null && (action == Action.RUN || action == Action.BACKFILL))
      <label>Schedule
        <select name="schedule">
          @for(var schedule : page.schedules)
            <option value="${schedule.id()}" selected="${schedule.id().equals(request.get("schedule"))}">${Words.schedule(schedule.description())}</option>
          @endfor
        </select>
      </label>
    @elseif(!request.get("schedule").isEmpty())
      <input type="hidden" name="schedule" value="${request.get("schedule")}">
    @endif
    @if(action == Action.RERUN)
      <input type="hidden" name="firing" value="${page.from.toString()}">
      <p>Firing: <b>@template.time(at = page.from)</b></p>
      @if(page.succeeded || !page.error.isEmpty())
        <label class="check"><input type="checkbox" name="force" required="${page.succeeded}"> ${page.succeeded ? "This firing has succeeded. Run it again all the same." : "Run it even if it may have succeeded."}</label>
      @endif
    @elseif(action == Action.CANCEL)
      <input type="hidden" name="request" value="${request.get("request")}">
    @elseif(action == Action.RELEASE)
      <input type="hidden" name="tokens" value="${Confirmation.tokens(page.holders)}">
      @for(var holder : page.holders)
        <p>Held by <b class="text">${holder.owner().toString()}</b> since @template.time(at = holder.acquiredAt())</p>
      @else
        <p>The lock is no longer held.</p>
      @endfor
    @elseif(preview != null)
      @template.preview(preview = preview, force = request.get("force"))
    @elseif(action == Action.BACKFILL)
      <div class="range">
        <label>From <input type="datetime-local" name="from" step="1" required data-value="${page.from.toString()}" value="${Words.input(page.from)}"></label>
        <label>To <input type="datetime-local" name="to" step="1" required data-value="${page.to.toString()}" value="${Words.input(page.to)}"></label>
      </div>
      <input type="hidden" name="zone" value="UTC">
      <small>Times are in <span data-zone>UTC</span>. You see the firings before any of them runs.</small>
      <label class="check"><input type="checkbox" name="force" checked="${!request.get("force").isEmpty()}"> Also run firings that did or may have succeeded.</label>
    @endif
    <div class="buttons">
      @if(preview != null)
        <a id="change" class="button" data-dialog href="${Link.action(action, page.name).with("from", page.from).with("to", page.to).with("schedule", request.get("schedule")).with("force", request.get("force")).href()}">Change</a>
      @endif
      <a id="dismiss" class="button" href="${action == Action.RELEASE ? "locks" : Link.job(page.name).href()}">${action == Action.CANCEL ? "Keep it" : "Cancel"}</a>
      <button id="confirm" class="${action == Action.RELEASE ? "button danger" : "button primary"}" disabled="${nothingToDo}">${page.button()}</button>
    </div>
  </form>
`)
