-- Brings the token sequence up to the clock, and notes in the backend that this has been done.
--
-- locks_v1_token lets the sequence fall a second behind the clock, and tokens do not run ahead of
-- it. So a standby that is promoted within that second may repeat tokens that it never heard of,
-- unless each backend does this before its first grant. It is no function of schema.sql, because
-- the application's role may be unable to replace those.
--
-- Other backends go on drawing tokens for up to a second, until they too wait for the advisory
-- lock. A jump could land behind them if the gap is small, so a small gap is counted off instead.
with entered as materialized (select soloist.locks_v1_enter(?, ?, null)),
locked as materialized (select pg_advisory_xact_lock(x'736f6c6f'::integer, 2) from entered),
drawn as materialized (
  select nextval('soloist.locks_tokens') as token,
    soloist.locks_v1_micros(statement_timestamp()) as clock
  from locked),
advanced as materialized (
  select case
    when clock - token > 100000 then setval('soloist.locks_tokens', clock)
    else (select max(nextval('soloist.locks_tokens')) from generate_series(1, clock - token))
  end
  from drawn)
select set_config('soloist.caught_up_' || 'soloist.locks_tokens'::regclass::oid, 'on', false)
from advanced
