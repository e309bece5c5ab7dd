@param Frame frame
@param LocksPage page
@template.layout(frame = frame, title = "Locks", tab = "locks", content = @`
  <div class="heading">
    <div>
      <h1>${page.total == 0 ? "No lock is held" : Words.count(page.total, "lock") + " held"}</h1>
      <p class="muted">By running jobs, leaders and your own code</p>
    </div>
    @template.search(label = "Search locks", search = page.search)
  </div>
  @if(page.paging.all().isEmpty())
    <section class="card empty">
      <span class="emblem retired">@template.icon(name = "lock")</span>
      <h2>${page.total == 0 ? "Nothing to show" : "No held lock matches"}</h2>
      <p>A lock is listed only while it is held, so a short one may come and go unseen.</p>
    </section>
  @else
    <div class="card" id="list">
      <table class="locks">
        <thead>
          <tr><th>Lock</th><th>Kind</th><th>Holder</th><th>Taken</th><th>Expires</th><th>Token</th><th><span class="unseen">Action</span></th></tr>
        </thead>
        @for(var lock : page.paging.items())
          <tbody id="${"lock-" + lock.name()}">
            @for(var holder : lock.holders())
              !{boolean first = holder.equals(lock.holders().get(0));}
              <tr>
                @if(first)
                  <th scope="rowgroup" rowspan="${lock.holders().size()}">
                    @if(lock.isJob())<a class="text" href="${Link.job(lock.name()).href()}">${lock.name()}</a>@else<span class="text">${lock.name()}</span>@endif
                  </th>
                  <td class="state" rowspan="${lock.holders().size()}">
                    @if(holder.isLeader())
                      <span class="badge leader">@template.icon(name = "leader")Leader</span>
                    @else
                      <span class="${lock.isJob() ? "badge running" : "badge retired"}">@template.icon(name = lock.isJob() ? "running" : "lock")${LocksPage.kind(lock, holder)}</span>
                    @endif
                  </td>
                @endif
                <td data-label="Holder">
                  <span class="text">${Words.replica(holder.owner())}</span>
                  @if(holder.owner().node() != null)<small class="text">${holder.owner().host()}, pid ${holder.owner().pid()}</small>@endif
                  @if(holder.released())<small>Finished, but kept for its minimum hold</small>@endif
                </td>
                <td data-label="Taken">@template.time(at = holder.acquiredAt(), now = frame.now())</td>
                <td data-label="Expires">@if(holder.expiresAt() != null)@template.time(at = holder.expiresAt(), now = frame.now())@else With its process@endif</td>
                <td data-label="Token"><code>${holder.token()}</code></td>
                <td class="end">
                  @if(first && frame.canAct())<a class="button small" data-dialog href="${Link.action(Action.RELEASE, lock.name()).href()}">Force release</a>@endif
                </td>
              </tr>
            @endfor
          </tbody>
        @endfor
      </table>
      @template.pager(paging = page.paging)
    </div>
  @endif
`)
