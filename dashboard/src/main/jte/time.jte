@import java.time.Instant
@param Instant at
@param Instant now = null
@if(now == null)<time datetime="${at.toString()}" data-time="${at.toString()}">${Words.utc(at)}</time>@else<time datetime="${at.toString()}" data-tip="${at.toString()}" title="${Words.utc(at)}">${Words.relative(at, now)}</time>@endif
