@param String label
@param Search search
@param String state = ""
<form class="search" role="search">
  @template.icon(name = "search")
  <input id="search" type="search" name="q" value="${search.text()}" placeholder="${label}" aria-label="${label}" aria-keyshortcuts="/" autocomplete="off" maxlength="512">
  <kbd aria-hidden="true">/</kbd>
  @if(!state.isEmpty())<input type="hidden" name="state" value="${state}">@endif
</form>
