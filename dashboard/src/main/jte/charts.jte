@param JobPage page
!{var plot = page.durations;}
<div class="charts" id="charts">
  <section class="card" id="timeline">
    <header><h2>Runs by replica</h2></header>
    <div class="timeline">
      @for(var lane : page.timeline.lanes.entrySet())
        @template.lane(page = page, label = lane.getKey(), runs = lane.getValue())
      @endfor
      @if(!page.timeline.missed.isEmpty())
        @template.lane(page = page, label = "Missed", runs = page.timeline.missed)
      @endif
      <svg class="axis" aria-hidden="true">
        @for(var tick : page.timeline.ticks)
          <text x="${page.timeline.x(tick)}" y="16" data-time="${tick.toString()}" data-format="${page.timeline.tickFormat}">${Words.utc(tick).substring(11)}</text>
        @endfor
      </svg>
    </div>
  </section>
  @if(!plot.runs.isEmpty())
    !{String summary = "Median " + Words.duration(plot.median) + ", longest " + Words.duration(plot.longest);}
    <section class="card" id="durations">
      <header><h2>Durations</h2><span class="muted">${summary}</span></header>
      <div class="plot">
        <div class="scale" aria-hidden="true"><span>${Words.duration(plot.top)}</span><span>${Words.duration(plot.top.dividedBy(2))}</span><span>0</span></div>
        <div class="area">
          <svg role="group" aria-label="${summary}">
            <line x2="100%"/><line x2="100%" y1="50%" y2="50%"/><line x2="100%" y1="100%" y2="100%"/>
            @for(int i = 0; i < plot.runs.size(); i++)
              !{Run run = plot.runs.get(i);}
              <a class="${Words.id(run.mark())}" href="${page.href(run)}" tabindex="-1">
                <title>${run.summary()}</title>
                <rect class="column" x="${plot.x(i, 0.15)}" y="${plot.y(run)}" width="${plot.x(0, 0.7)}" height="${plot.height(run)}" rx="1.5"/>
                @if(run.mark() != Mark.SUCCEEDED)<use class="icon" href="#i-${Words.id(run.mark())}" x="${plot.x(i, 0.5)}" y="${plot.y(run)}" width="12" height="12" transform="translate(-6 -14)"/>@endif
              </a>
            @endfor
          </svg>
        </div>
        <small>${Words.count(plot.runs.size(), "run")}, oldest first</small>
      </div>
    </section>
  @endif
</div>
