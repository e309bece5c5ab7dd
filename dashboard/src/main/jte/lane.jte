@import java.util.List
@param JobPage page
@param String label
@param List<Run> runs
<span class="label text" title="${label}">${label}</span>
<svg class="lane" role="group" aria-label="${runs.isEmpty() ? "No runs" : Mark.summary(runs.stream().map(Run::mark).toList())}">
  @for(var tick : page.timeline.ticks)<line x1="${page.timeline.x(tick)}" x2="${page.timeline.x(tick)}" y2="100%"/>@endfor
  @for(Run run : runs)
    <a class="${Words.id(run.mark())}" href="${page.href(run)}" tabindex="-1">
      <title>${run.summary()}</title>
      <rect class="bar" x="${page.timeline.x(run.start())}" y="17" width="${page.timeline.width(run)}" height="16" rx="1"/>
      @if(run.mark() != Mark.SUCCEEDED)<use class="icon" href="#i-${Words.id(run.mark())}" x="${page.timeline.x(run.start())}" y="2" width="12" height="12" transform="translate(-5)"/>@endif
    </a>
  @endfor
</svg>
