<svg class="symbols" aria-hidden="true">
  <defs>
    <symbol id="i-succeeded" viewBox="0 0 16 16"><path d="M3 8.5l3.2 3.2L13 4.8"/></symbol>
    <symbol id="i-ok" viewBox="0 0 16 16"><use href="#i-succeeded"/></symbol>
    <symbol id="i-failed" viewBox="0 0 16 16"><path d="M4 4l8 8M12 4l-8 8"/></symbol>
    <symbol id="i-failing" viewBox="0 0 16 16"><use href="#i-failed"/></symbol>
    <symbol id="i-refused" viewBox="0 0 16 16"><use href="#i-failed"/></symbol>
    <symbol id="i-lost" viewBox="0 0 16 16"><path d="M8 2.8l5.6 10H2.4z"/></symbol>
    <symbol id="i-missed" viewBox="0 0 16 16"><circle cx="8" cy="8" r="4.8"/></symbol>
    <symbol id="i-unfinished" viewBox="0 0 16 16"><path d="M8 2.5v6.5M8 13v.2"/></symbol>
    <symbol id="i-running" viewBox="0 0 16 16"><path d="M5 3.6l7 4.4-7 4.4z" fill="currentColor"/></symbol>
    <symbol id="i-overdue" viewBox="0 0 16 16"><circle cx="8" cy="8" r="6.2"/><path d="M8 4.8V8l2 1.4"/></symbol>
    <symbol id="i-waiting" viewBox="0 0 16 16"><use href="#i-overdue"/></symbol>
    <symbol id="i-expired" viewBox="0 0 16 16"><use href="#i-overdue"/></symbol>
    <symbol id="i-paused" viewBox="0 0 16 16"><path d="M5.5 3.5v9M10.5 3.5v9"/></symbol>
    <symbol id="i-retired" viewBox="0 0 16 16"><path d="M3.5 8h9"/></symbol>
    <symbol id="i-cancelled" viewBox="0 0 16 16"><use href="#i-retired"/></symbol>
    <symbol id="i-leader" viewBox="0 0 16 16"><path d="M4 14V2.5h8.5L10.5 6l2 3.5H4"/></symbol>
    <symbol id="i-lock" viewBox="0 0 16 16"><rect x="3" y="7" width="10" height="7" rx="1.5"/><path d="M5.2 7V5a2.8 2.8 0 015.6 0v2"/></symbol>
    <symbol id="i-replica" viewBox="0 0 16 16"><rect x="2" y="3" width="12" height="10" rx="1.5"/><path d="M2 8h12M4.7 5.5h.1M4.7 10.5h.1"/></symbol>
    <symbol id="i-search" viewBox="0 0 16 16"><circle cx="7" cy="7" r="4.5"/><path d="M10.5 10.5L14 14"/></symbol>
    <symbol id="i-theme" viewBox="0 0 16 16"><circle cx="8" cy="8" r="6"/><path d="M8 2a6 6 0 010 12z" fill="currentColor"/></symbol>
  </defs>
</svg>
