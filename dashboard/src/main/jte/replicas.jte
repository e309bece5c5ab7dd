@param Frame frame
@param ReplicasPage page
@template.layout(frame = frame, title = "Replicas", tab = "replicas", content = @`
  <div class="heading">
    <div>
      <h1>${page.replicas.isEmpty() ? "No live replica" : Words.count(page.replicas.size(), "live replica")}</h1>
      <p class="muted">Processes that schedule jobs, with their clocks compared to the store's</p>
    </div>
  </div>
  @if(page.versions > 1)
    <div class="notice overdue" id="versions">@template.icon(name = "lost")<p>The replicas run ${page.versions} versions of Soloist, as they may in a deploy.</p></div>
  @endif
  @if(page.replicas.isEmpty())
    <section class="card empty">
      <span class="emblem retired">@template.icon(name = "replica")</span>
      <h2>Nothing is scheduling jobs</h2>
      <p>A process is listed once it schedules a job, and until its heartbeat stops. One that only takes locks, or runs from a crontab, is not.</p>
    </section>
  @else
    <div class="card" id="list">
      <table>
        <thead>
          <tr><th>Replica</th><th>Version</th><th>Clock</th><th>Heartbeat</th><th>Jobs</th><th class="third">Running now</th></tr>
        </thead>
        @for(var replica : page.replicas)
          !{var running = page.running(replica);}
          <tbody id="replica-${replica.id()}">
            <tr>
              <th scope="row"><span class="text">${Words.replica(replica.owner())}</span><small class="text">${replica.owner().host()}, pid ${replica.owner().pid()}</small></th>
              <td data-label="Version"><code>${replica.version()}</code></td>
              <td data-label="Clock">
                @if(replica.clockOffset().abs().toSeconds() > 0)
                  <span class="badge overdue">@template.icon(name = "overdue")${ReplicasPage.clock(replica.clockOffset())}</span>
                @else
                  ${ReplicasPage.clock(replica.clockOffset())}
                @endif
              </td>
              <td data-label="Heartbeat">@template.time(at = replica.seenAt(), now = frame.now())</td>
              <td data-label="Jobs">${Words.number(page.declared(replica))}</td>
              <td data-label="Running now" class="wide">
                @for(String job : running.stream().limit(3).toList())
                  <a class="badge running text" href="${Link.job(job).href()}">${job}</a>
                @else
                  <span class="muted">Nothing</span>
                @endfor
                @if(running.size() > 3)and ${running.size() - 3} more@endif
              </td>
            </tr>
          </tbody>
        @endfor
      </table>
    </div>
  @endif
`)
