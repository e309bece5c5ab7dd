@import dev.soloist.jobs.RegisteredJob
@param Frame frame
@param RegisteredJob job
@param Problem problem
!{var marks = Mark.recent(job);}
<tbody id="${"job-" + job.name()}" class="${job.state().needsAttention() ? "attention " + Words.id(job.state()) : null}">
  <tr>
    <th scope="row"><a class="text" href="${Link.job(job.name()).href()}">${job.name()}</a></th>
    <td class="state">@template.badge(of = job.state())</td>
    <td data-label="Schedule">
      @for(var schedule : job.schedules().stream().limit(2).toList())
        <div class="text">${Words.schedule(schedule.description())}@if(schedule.zone().isPresent()) <small>${schedule.zone().get().getId()}</small>@endif</div>
      @else
        <span class="muted">Not declared</span>
      @endfor
      @if(job.schedules().size() > 2)<small>and ${job.schedules().size() - 2} more</small>@endif
    </td>
    <td data-label="Next firing">@if(Jobs.nextFiring(job).isPresent())@template.due(at = Jobs.nextFiring(job).get(), now = frame.now())@else<span class="muted">–</span>@endif</td>
    <td data-label="Last firing">@if(job.status().lastRun().isPresent())@template.time(at = job.status().lastRun().get().startedAt(), now = frame.now())@else<span class="muted">None yet</span>@endif</td>
    <td class="outcomes">
      @if(marks.isEmpty())
        <span class="muted">No history</span>
      @else
        <span class="strip" role="img" aria-label="${Mark.summary(marks)}" title="${Mark.summary(marks)}">@for(Mark mark : marks)@template.mark(mark = mark)@endfor</span>
      @endif
    </td>
  </tr>
  @if(problem != null)
    <tr class="why">
      <td colspan="6">
        <div>
          <span><b>${problem.lead()}@if(problem.time().isPresent()) @template.time(at = problem.time().get(), now = frame.now())@endif</b> <span class="text">${problem.detail()}</span></span>
          @if(frame.canAct() && problem.run().flatMap(Run::again).isPresent())
            <a class="button small" data-dialog href="${problem.run().flatMap(Run::again).get()}">Rerun</a>
          @endif
        </div>
      </td>
    </tr>
  @endif
</tbody>
