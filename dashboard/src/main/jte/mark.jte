@param Mark mark
<i class="mark ${Words.id(mark)}">@if(mark != Mark.SUCCEEDED)@template.icon(name = Words.id(mark))@endif</i>
