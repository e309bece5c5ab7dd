@param Paging<?> paging
@if(paging.pages() > 1)
  <nav class="pager" id="pager" aria-label="Pages">
    <span>${Words.number(paging.start() + 1)}–${Words.number(paging.start() + paging.items().size())} of ${Words.number(paging.all().size())}</span>
    <a class="button small" href="${paging.number() > 1 ? paging.href(1) : null}">First</a>
    <a class="button small" rel="prev" href="${paging.number() > 1 ? paging.href(paging.number() - 1) : null}">Previous</a>
    <a class="button small" rel="next" href="${paging.number() < paging.pages() ? paging.href(paging.number() + 1) : null}">Next</a>
    <a class="button small" href="${paging.number() < paging.pages() ? paging.href(paging.pages()) : null}">Last</a>
  </nav>
@endif
