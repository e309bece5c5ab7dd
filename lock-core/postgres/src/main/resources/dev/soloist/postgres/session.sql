-- Makes a connection a lock session, and returns how many locks the server's lock table holds,
-- or nothing if the session's key is taken. The TCP settings cover a link that dies while the
-- session is not idle.
select (current_setting('max_locks_per_transaction')::bigint
    * current_setting('max_connections')::bigint)::text
from (values (?::bigint, ?::bigint, ?::bigint)) given(session, millis, step_millis),
  set_config('soloist.session', session::text, false) a,
  set_config('idle_session_timeout', millis::text, false) b,
  set_config('idle_in_transaction_session_timeout', millis::text, false) c,
  set_config('tcp_user_timeout', millis::text, false) d,
  set_config('tcp_keepalives_idle', (millis / 1000 + 1)::text, false) e,
  set_config('tcp_keepalives_interval', '1', false) f,
  set_config('statement_timeout', '0', false) g,
  set_config('default_transaction_isolation', 'read committed', false) h,
  set_config('lock_timeout', step_millis::text, false) i,
  set_config('synchronous_commit',
    replace(current_setting('synchronous_commit'), 'off', 'on'), false) j
where pg_try_advisory_lock(session)
