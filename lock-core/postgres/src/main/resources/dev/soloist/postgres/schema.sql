-- The tables and functions of Soloist's PostgreSQL stores, format 1.
-- Run it in one transaction (psql --single-transaction). It is safe to run again.
--
-- Each step of a store is one call of a function. The rules are those of dev.soloist.spi.Ledger.
-- A reply is lines of tab-separated fields; no stored text has control characters. Durations and
-- firings come in as milliseconds, and times go out as microseconds.

do $$
declare
  v_format text;
begin
  -- Installers take turns. The two-number keys are apart from those of any lock.
  perform pg_advisory_xact_lock(x'736f6c6f'::integer, 1);
  begin
    if not exists (select from pg_namespace where nspname = 'soloist') then
      create schema soloist;
    end if;
  exception when unique_violation or duplicate_schema then
    -- The fence was first. Opening a catalog brings this session's view of them up to date.
    perform from pg_namespace limit 1;
  end;
  v_format := obj_description(to_regclass('soloist.locks'), 'pg_class');
  if to_regclass('soloist.locks') is not null and v_format is distinct from 'Soloist format 1' then
    raise exception using errcode = 'SL001', message = format(
      'the comment on the table is %L, but this release knows only ''Soloist format 1''', v_format);
  end if;
end $$;

-- A row for each holder, and for each writer that waits in line.
create table if not exists soloist.locks (
  namespace   text collate "C" not null,
  name        text collate "C" not null,
  holder_id   text collate "C" not null,
  format      smallint not null,
  state       text not null,        -- held, released (within its minimum hold) or waiting
  mode        text not null,        -- exclusive, shared or permits:N
  token       bigint not null,      -- 0 while waiting
  host        text not null,
  pid         bigint not null,
  node        text,
  trace_id    text,
  acquired_at timestamptz not null,
  expires_at  timestamptz,          -- null while the row lives with a session
  keep_until  timestamptz,          -- the end of the minimum hold
  session     bigint,               -- the advisory key that the holder's session keeps locked
  backend_pid integer,              -- that session, as in pg_stat_activity
  wanted      boolean not null,     -- somebody waits, so the release sends a notification
  primary key (namespace, name, holder_id)
) with (fillfactor = 70);           -- room for renewals that leave the index alone
comment on table soloist.locks is 'Soloist format 1';

-- The last run of each schedule of a job, which is also the claim on its firing.
create table if not exists soloist.locks_runs (
  namespace   text collate "C" not null,
  name        text collate "C" not null,
  schedule    text collate "C" not null,
  format      smallint not null,
  firing      timestamptz not null,
  holder_id   text not null,
  token       bigint not null,
  host        text not null,
  pid         bigint not null,
  node        text,
  trace_id    text,
  started_at  timestamptz not null,
  finished_at timestamptz,
  outcome     text not null,        -- unfinished, succeeded, failed or lost
  attempt     integer not null,
  previous    jsonb,                -- the run before an unfinished one, in case it is given back
  primary key (namespace, name, schedule)
) with (fillfactor = 70);

create table if not exists soloist.locks_pauses (
  namespace text collate "C" not null,
  name      text collate "C" not null,
  primary key (namespace, name)
);

-- With a cache, one session could hand out a token below another's.
create sequence if not exists soloist.locks_tokens cache 1;

-- Helpers. The planner inlines those written in SQL. ---------------------------------------------

create or replace function soloist.locks_v1_millis(bigint) returns interval
language sql immutable as $$ select $1 * interval '1 millisecond' $$;

create or replace function soloist.locks_v1_micros(timestamptz) returns bigint
language sql stable as $$ select (extract(epoch from $1) * 1000000)::bigint $$;

-- The advisory key of a namespace and a name, for people who read pg_locks. Stores work it out
-- themselves, which is much cheaper.
create or replace function soloist.locks_v1_key(text, text) returns bigint
language sql stable as $$
  select ('x' || encode(sha256(convert_to(
    concat_ws('/', replace('soloist.locks', '"', ''), $1, $2), 'UTF8')), 'hex'))::bit(64)::bigint
$$;

-- When the row stops counting; infinity while its session lives. A session's key can be locked by
-- others only after its end, and always by itself.
create or replace function soloist.locks_v1_end(l soloist.locks) returns timestamptz
language sql as $$
  select case
    when l.session is null then l.expires_at
    when l.session::text = current_setting('soloist.session', true)
      or not pg_try_advisory_xact_lock_shared(l.session) then 'infinity'
    else coalesce(l.keep_until, '-infinity')
  end
$$;

create or replace function soloist.locks_v1_sound(l soloist.locks) returns boolean
language sql immutable as $$
  select l.format = 1
    and l.state in ('held', 'released', 'waiting')
    and (l.mode in ('exclusive', 'shared') or l.mode ~ '^permits:[1-9][0-9]{0,9}$')
    and (l.session is null) <> (l.expires_at is null)
$$;

create or replace function soloist.locks_v1_sound(r soloist.locks_runs) returns boolean
language sql immutable as $$
  select r.format = 1 and r.outcome in ('unfinished', 'succeeded', 'failed', 'lost')
$$;

-- Refuses a row that is not sound. It never returns.
create or replace function soloist.locks_v1_reject(p_name text, p_format smallint) returns text
language plpgsql as $$
begin
  raise exception using errcode = 'SL001', message = case p_format
    when 1 then format('a record of %L is damaged', p_name)
    else format('a record of %L has format version %s, but this release knows only 1', p_name, p_format)
  end;
end $$;

create or replace function soloist.locks_v1_holder(l soloist.locks, p_end timestamptz) returns text
language sql stable as $$
  select format(E'holder\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s',
    l.holder_id, l.mode, l.token, l.host, l.pid, l.node, l.trace_id,
    soloist.locks_v1_micros(l.acquired_at),
    soloist.locks_v1_micros(nullif(p_end, 'infinity')),
    l.state = 'released' or (l.session is not null and p_end <> 'infinity'))
$$;

-- Starts a step that may write. Given a name's key, it waits for every other such step on that
-- name. The settings last until the end of the transaction; a lock session has them already.
create or replace function soloist.locks_v1_enter(p_timeout text, p_session bigint, p_key bigint)
returns boolean language plpgsql as $$
declare
  v_set text;
begin
  if p_session is null then
    -- At a stricter level, the snapshot would predate the wait below.
    if current_setting('transaction_isolation') <> 'read committed' then
      raise exception 'a step must run at read committed' using errcode = 'SL002';
    end if;
    v_set := set_config('lock_timeout', p_timeout, true);
    if current_setting('synchronous_commit') = 'off' then
      v_set := set_config('synchronous_commit', 'on', true);
    end if;
  elsif p_session::text is distinct from current_setting('soloist.session', true) then
    raise exception 'the connection has moved to another session' using errcode = 'SL003';
  end if;
  -- Not the key itself, which an advisory holder keeps locked.
  if not pg_try_advisory_xact_lock(~p_key) then
    perform pg_advisory_xact_lock(~p_key);
  end if;
  return true;
end $$;

-- Returns the next token, and lets the commit skip the wait for the disk if the caller allows it.
--
-- A crash can take the sequence back, but never behind a token whose commit was flushed. A backend
-- skips the flush only within 1,000 of its last flushed token, and every new backend first uses up
-- 1,000 tokens. So no token comes twice. The sequence is also kept within a second of the clock's
-- microseconds, which covers what a restore or a failover has lost.
create or replace function soloist.locks_v1_token(p_flush boolean) returns bigint
language plpgsql as $$
declare
  v_setting text := 'soloist.flushed_' || 'soloist.locks_tokens'::regclass::oid::text;
  v_flushed bigint := nullif(current_setting(v_setting, true), '');
  v_token   bigint := nextval('soloist.locks_tokens');
  v_clock   bigint := soloist.locks_v1_micros(clock_timestamp());
  v_set     text;
begin
  if v_flushed is null or v_clock > v_token + 1000000 then
    perform pg_advisory_xact_lock(x'736f6c6f'::integer, 2);
    select max(nextval('soloist.locks_tokens')) into v_token
      from generate_series(0, case when v_flushed is null then 1000 else 0 end);
    -- No step back: whoever draws meanwhile finds the same gap, and waits for the lock above.
    if v_clock > v_token + 1000000 then
      v_token := setval('soloist.locks_tokens', v_clock);
    end if;
  end if;
  if not p_flush and v_token <= v_flushed + 1000 then
    v_set := set_config('synchronous_commit', 'off', true);
  else
    v_set := set_config(v_setting, v_token::text, false);
  end if;
  return v_token;
end $$;

-- Prolongs one holder. Returns + if it did, - if the holder is gone, ! if the row is not sound,
-- and ? if the row is locked and the caller would not wait.
--
-- This takes no turn on the name, since a batch would crowd the server's lock table. The row lock
-- is enough: a grant first deletes the rows that it has found expired, and then looks again.
create or replace function soloist.locks_v1_prolong(
  p_session bigint, p_namespace text, p_name text, p_id text, p_ttl bigint, p_min_hold bigint,
  p_wait boolean) returns text
language plpgsql as $$
declare
  l        soloist.locks;
  v_writes boolean := p_session is null or p_min_hold > 0;
  v_locked boolean := false;
  v_now    timestamptz;
begin
  if v_writes and p_wait then
    select * into l from soloist.locks
      where namespace = p_namespace and name = p_name and holder_id = p_id for update;
    v_locked := found;
  elsif v_writes then
    select * into l from soloist.locks
      where namespace = p_namespace and name = p_name and holder_id = p_id for update skip locked;
    v_locked := found;
  end if;
  if not v_locked then
    select * into l from soloist.locks
      where namespace = p_namespace and name = p_name and holder_id = p_id;
  end if;
  v_now := clock_timestamp();
  if not found then
    return '-';
  elsif not soloist.locks_v1_sound(l) then
    return '!';
  elsif l.state <> 'held' or l.session is distinct from p_session or l.expires_at <= v_now then
    return '-';
  elsif v_locked then
    update soloist.locks set
        expires_at = case when session is null
          then greatest(expires_at, v_now + soloist.locks_v1_millis(p_ttl)) end,
        keep_until = greatest(keep_until, v_now + soloist.locks_v1_millis(nullif(p_min_hold, 0)))
      where namespace = p_namespace and name = p_name and holder_id = p_id;
  elsif v_writes then
    return '?';
  end if;
  return '+';
end $$;

-- Records how a holder's run ended; without an outcome, restores the run before it.
create or replace function soloist.locks_v1_end_run(
  p_namespace text, p_name text, p_schedule text, p_id text, p_outcome text) returns void
language plpgsql as $$
declare
  r soloist.locks_runs;
begin
  select * into r from soloist.locks_runs
    where namespace = p_namespace and name = p_name and schedule = p_schedule;
  if not soloist.locks_v1_sound(r) and found then
    perform soloist.locks_v1_reject(p_name, r.format);
  elsif r.outcome = 'unfinished' and r.holder_id = p_id and p_outcome is not null then
    update soloist.locks_runs
      set outcome = p_outcome, finished_at = clock_timestamp(), previous = null
      where namespace = p_namespace and name = p_name and schedule = p_schedule;
  elsif r.outcome = 'unfinished' and r.holder_id = p_id then
    delete from soloist.locks_runs
      where namespace = p_namespace and name = p_name and schedule = p_schedule;
    -- What came before a restored run is forgotten. It stands in for that, so that giving it back
    -- too cannot free a firing that has run.
    insert into soloist.locks_runs
      select * from jsonb_populate_record(null::soloist.locks_runs, r.previous || jsonb_build_object(
        'previous', case r.previous ->> 'outcome' when 'unfinished' then r.previous end))
      where r.previous is not null;
  elsif r.previous ->> 'outcome' = 'unfinished' and r.previous ->> 'holder_id' = p_id
      and p_outcome is not null then
    -- Else a give-back would restore a finished run as a crashed one, and it would be repeated.
    update soloist.locks_runs
      set previous = previous
        || jsonb_build_object('outcome', p_outcome, 'finished_at', clock_timestamp())
      where namespace = p_namespace and name = p_name and schedule = p_schedule;
  end if;
end $$;

-- Steps. The lock table is tiny when it is analysed, and full of dead rows soon after, so the ----
-- busy steps insist on plain index scans.

create or replace function soloist.locks_v1_acquire(
  p_timeout text, p_session bigint, p_key bigint, p_namespace text, p_name text, p_id text,
  p_mode text, p_limit integer, p_host text, p_pid bigint, p_node text, p_trace_id text,
  p_ttl bigint, p_min_hold bigint,
  p_patience bigint,                -- null unless the caller waits
  p_lock boolean,                   -- whether the session has yet to lock the name's key
  p_schedule text default null,     -- null unless there is a claim
  p_firing bigint default null, p_delay bigint default null, p_max_ahead bigint default null,
  p_max_attempts integer default null) returns text
language plpgsql set enable_seqscan = off set enable_bitmapscan = off
  set plan_cache_mode = force_generic_plan as $$
declare
  v_turn    boolean := soloist.locks_v1_enter(p_timeout, p_session, p_key);
  l         soloist.locks;
  v_first   soloist.locks;          -- the holder with the lowest token
  v_own     soloist.locks;          -- the caller's row from an earlier call
  v_last    soloist.locks_runs;
  v_now     timestamptz;
  v_end     timestamptz;
  v_soonest timestamptz;
  v_firing  timestamptz;
  v_due     timestamptz;
  v_seats   integer;
  v_writers boolean;                -- whether writers wait in line
  v_stale   boolean;                -- whether rows have ended
  v_running boolean;                -- whether the last run's holder is live
  v_resumed boolean;                -- whether the last run is the caller's own, and still open
  v_queued  boolean;
  v_attempt integer;
  v_token   bigint;
  v_set     text;
begin
  if p_schedule is not null then
    select * into v_last from soloist.locks_runs
      where namespace = p_namespace and name = p_name and schedule = p_schedule;
    if found and not soloist.locks_v1_sound(v_last) then
      return soloist.locks_v1_reject(p_name, v_last.format);
    end if;
    v_resumed := v_last.outcome = 'unfinished' and v_last.holder_id = p_id;
  end if;

  loop
    v_now := clock_timestamp();
    for l in select * from soloist.locks where namespace = p_namespace and name = p_name loop
      if not soloist.locks_v1_sound(l) then
        return soloist.locks_v1_reject(p_name, l.format);
      end if;
      v_end := soloist.locks_v1_end(l);
      if v_end <= v_now then
        v_stale := true;
        continue;
      end if;
      if l.holder_id = p_id then
        v_own := l;
        if soloist.locks_v1_prolong(
            p_session, p_namespace, p_name, p_id, p_ttl, p_min_hold, true) = '+' then
          return format(E'granted\t%s\t%s', l.token,
            case when v_last.holder_id = p_id then v_last.attempt else 1 end);
        elsif l.state = 'held' and l.session is not distinct from p_session then
          -- It has expired since the look above, and must not count as the caller's rival.
          v_stale := true;
          continue;
        end if;
      end if;
      if l.state = 'waiting' then
        v_writers := true;
        continue;
      end if;
      v_seats := coalesce(v_seats, 0) + 1;
      v_soonest := least(v_soonest, nullif(v_end, 'infinity'));
      if v_seats = 1 or l.token < v_first.token then
        v_first := l;
      end if;
      if l.holder_id = v_last.holder_id then
        v_running := l.state = 'held' and (l.session is null or v_end = 'infinity');
      end if;
    end loop;

    if p_schedule is not null then
      if exists (select from soloist.locks_pauses where namespace = p_namespace and name = p_name) then
        return 'paused';
      elsif p_firing > soloist.locks_v1_micros(v_now) / 1000 + p_max_ahead then
        return format(E'ahead\t%s', soloist.locks_v1_micros(v_now));
      end if;
      v_firing := timestamptz 'epoch' + soloist.locks_v1_millis(p_firing);
      v_due := coalesce(v_last.finished_at, v_last.started_at) + soloist.locks_v1_millis(p_delay);
      if v_last.name is null or v_resumed then
        null;
      elsif p_firing is null and p_delay > 0 and v_due > v_now then
        return format(E'early\t%s', soloist.locks_v1_micros(v_due) - soloist.locks_v1_micros(v_now));
      elsif v_firing <= v_last.firing and not (v_firing = v_last.firing
          and v_last.outcome = 'unfinished' and v_last.attempt < p_max_attempts
          and v_running is not true) then
        return format(E'claimed\t%s', soloist.locks_v1_micros(v_last.firing));
      end if;
    end if;

    if v_first.mode <> p_mode or v_seats >= p_limit or (v_writers and p_mode <> 'exclusive') then
      if v_first.mode <> p_mode and v_first.mode like 'permits:%' and p_mode like 'permits:%' then
        return format(E'permits\t%s', v_first.mode);
      end if;
      -- Behind another writer no place is needed: if readers slip in, the next try takes one.
      v_queued := p_patience is not null and p_mode = 'exclusive'
        and (v_first.mode <> p_mode or v_own.state is not distinct from 'waiting');
      if p_patience is not null then
        -- A place in line or a notification that a crash loses costs only time.
        v_set := set_config('synchronous_commit', 'off', true);
        update soloist.locks set wanted = true
          where namespace = p_namespace and name = p_name and not wanted and holder_id <> p_id;
      end if;
      if v_queued then
        insert into soloist.locks as old values (p_namespace, p_name, p_id, 1, 'waiting', p_mode, 0,
            p_host, p_pid, p_node, p_trace_id, v_now, v_now + soloist.locks_v1_millis(p_patience),
            null, null, null, false)
          on conflict (namespace, name, holder_id) do update set expires_at = excluded.expires_at
          where old.state = 'waiting';
      end if;
      -- In a variable, or the next function would not be inlined, and be parsed at every call.
      v_end := case when v_seats is not null then soloist.locks_v1_end(v_first) end;
      return format(E'busy\t%s\t%s', v_queued,
          soloist.locks_v1_micros(v_soonest) - soloist.locks_v1_micros(v_now))
        || case when v_seats is null then '' else E'\n' || soloist.locks_v1_holder(v_first, v_end) end;
    end if;

    exit when v_stale is null;
    -- This waits for a renewal in flight, and spares its row. So look again.
    delete from soloist.locks t
      where namespace = p_namespace and name = p_name and soloist.locks_v1_end(t) <= v_now;
    v_first := null; v_own := null; v_soonest := null; v_seats := null;
    v_writers := null; v_stale := null; v_running := null;
  end loop;

  -- A session's plain lock ends with a crash of the server, so its row need not outlast one.
  v_token := soloist.locks_v1_token(p_session is null or p_schedule is not null or p_min_hold > 0);
  if v_own.name is not null then
    delete from soloist.locks where namespace = p_namespace and name = p_name and holder_id = p_id;
  end if;
  if p_schedule is not null then
    v_attempt := case
      when v_resumed then v_last.attempt
      when v_firing = v_last.firing then v_last.attempt + 1
    end;
    insert into soloist.locks_runs as old values (p_namespace, p_name, p_schedule, 1,
        coalesce(v_firing, date_trunc('milliseconds', v_now)), p_id, v_token,
        p_host, p_pid, p_node, p_trace_id, v_now, null, 'unfinished', coalesce(v_attempt, 1), null)
      on conflict (namespace, name, schedule) do update set
        firing = excluded.firing, holder_id = p_id, token = v_token,
        host = p_host, pid = p_pid, node = p_node, trace_id = p_trace_id,
        started_at = v_now, finished_at = null, outcome = 'unfinished', attempt = excluded.attempt,
        previous = case when v_resumed then old.previous else to_jsonb(old) - 'previous' end;
  end if;
  -- The lease counts from after every wait.
  v_end := clock_timestamp();
  insert into soloist.locks values (p_namespace, p_name, p_id, 1, 'held', p_mode, v_token,
    p_host, p_pid, p_node, p_trace_id, v_now,
    case when p_session is null then v_end + soloist.locks_v1_millis(p_ttl) end,
    v_end + soloist.locks_v1_millis(nullif(p_min_hold, 0)),
    p_session, case when p_session is not null then pg_backend_pid() end, v_own.wanted is true);
  -- Last, because a rollback would not undo it.
  if p_lock and not (case p_mode
      when 'exclusive' then pg_try_advisory_lock(p_key) else pg_try_advisory_lock_shared(p_key) end) then
    raise exception 'another session holds advisory lock %', p_key using errcode = 'SL004';
  end if;
  return format(E'granted\t%s\t%s', v_token, coalesce(v_attempt, 1));
end $$;

-- Returns one character for each holder, as the function that prolongs one does.
create or replace function soloist.locks_v1_renew(
  p_timeout text, p_session bigint, p_namespace text,
  p_names text[], p_ids text[], p_ttls bigint[], p_min_holds bigint[]) returns text
language plpgsql set enable_seqscan = off set enable_bitmapscan = off
  set plan_cache_mode = force_generic_plan as $$
begin
  perform soloist.locks_v1_enter(p_timeout, p_session, null);
  -- A batch does not wait for a row: that would hold up the rest, and could deadlock.
  return (
    select string_agg(soloist.locks_v1_prolong(
      p_session, p_namespace, name, id, ttl, min_hold, cardinality(p_ids) = 1), '' order by n)
    from unnest(p_names, p_ids, p_ttls, p_min_holds) with ordinality asked(name, id, ttl, min_hold, n));
end $$;

-- Returns whether the id was a live holder.
create or replace function soloist.locks_v1_release(
  p_timeout text, p_session bigint, p_key bigint, p_namespace text, p_name text, p_id text,
  p_keep_for bigint, p_schedule text, p_outcome text,
  p_unlock text                     -- the mode in which the session has locked the name's key
  ) returns text
language plpgsql set enable_seqscan = off set enable_bitmapscan = off
  set plan_cache_mode = force_generic_plan as $$
declare
  v_turn boolean := soloist.locks_v1_enter(p_timeout, p_session, p_key);
  l      soloist.locks;
  v_live boolean;
  v_done boolean;
  v_set  text;
begin
  if p_schedule is not null then
    perform soloist.locks_v1_end_run(p_namespace, p_name, p_schedule, p_id, p_outcome);
  elsif p_keep_for = 0 then
    -- If a crash loses this, the name stays taken until the lease ends, and no longer.
    v_set := set_config('synchronous_commit', 'off', true);
  end if;
  delete from soloist.locks
    where namespace = p_namespace and name = p_name and holder_id = p_id returning * into l;
  if found then
    if not soloist.locks_v1_sound(l) then
      return soloist.locks_v1_reject(p_name, l.format);
    end if;
    v_live := l.state = 'held' and (l.session = p_session or l.expires_at > clock_timestamp());
    -- The rare cases, in which a minimum hold may put the row back.
    if p_keep_for > 0 or v_live is not true then
      v_live := v_live or (l.state = 'held' and soloist.locks_v1_end(l) = 'infinity');
      if v_live then
        l.keep_until := clock_timestamp() + soloist.locks_v1_millis(p_keep_for);
      end if;
      if l.keep_until > clock_timestamp() then
        l.state := 'released'; l.expires_at := l.keep_until; l.session := null; l.backend_pid := null;
        insert into soloist.locks values (l.*);
      end if;
    end if;
    if l.wanted then
      perform pg_notify('soloist', p_namespace || '/' || p_name);
    end if;
  elsif p_schedule is not null then
    -- For replicas of 0.1.0, which do not run confirm-end.sql. Locking a row counts as writing.
    perform from soloist.locks_runs
      where namespace = p_namespace and name = p_name and holder_id = p_id for update;
  end if;
  if p_unlock is not null then
    v_done := case p_unlock
      when 'exclusive' then pg_advisory_unlock(p_key) else pg_advisory_unlock_shared(p_key) end;
  end if;
  return (v_live is true)::text;
end $$;

-- Returns a line for the name, and one for each holder, run and pause. It takes no turn.
create or replace function soloist.locks_v1_inspect(p_timeout text, p_namespace text, p_name text)
returns text language plpgsql as $$
begin
  perform set_config('lock_timeout', p_timeout, true);
  return (select concat_ws(E'\n', E'name\t' || p_name, string_agg(line, E'\n')) from (
    select case
        when not soloist.locks_v1_sound(l) then soloist.locks_v1_reject(name, format)
        when state <> 'waiting' and ends > clock_timestamp() then soloist.locks_v1_holder(l, ends)
      end
      from soloist.locks l, soloist.locks_v1_end(l) ends
      where namespace = p_namespace and name = p_name
    union all
    select case
        when not soloist.locks_v1_sound(r) then soloist.locks_v1_reject(name, format)
        else format(E'run\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s',
          holder_id, schedule, token, host, pid, node, trace_id,
          soloist.locks_v1_micros(firing), soloist.locks_v1_micros(started_at),
          soloist.locks_v1_micros(finished_at), outcome, attempt)
      end
      from soloist.locks_runs r where namespace = p_namespace and name = p_name
    union all
    select 'paused' from soloist.locks_pauses where namespace = p_namespace and name = p_name
  ) lines(line));
end $$;

-- Inspects the names that follow the given one.
create or replace function soloist.locks_v1_list(
  p_timeout text, p_namespace text, p_after text, p_limit integer) returns text
language plpgsql as $$
begin
  perform set_config('lock_timeout', p_timeout, true);
  return (
    select coalesce(string_agg(
      soloist.locks_v1_inspect(p_timeout, p_namespace, name), E'\n' order by name), '')
    from (
      (select distinct name from soloist.locks
        where namespace = p_namespace and name > p_after order by name limit p_limit)
      union (select distinct name from soloist.locks_runs
        where namespace = p_namespace and name > p_after order by name limit p_limit)
      union (select name from soloist.locks_pauses
        where namespace = p_namespace and name > p_after order by name limit p_limit)
      order by name limit p_limit) page);
end $$;

-- Pauses, resumes, resets or evicts a name. Returns how many holders it removed.
create or replace function soloist.locks_v1_administer(
  p_timeout text, p_key bigint, p_namespace text, p_name text, p_action text) returns text
language plpgsql as $$
declare
  l         soloist.locks;
  v_holders soloist.locks[] := '{}';
  v_backend integer;
begin
  perform soloist.locks_v1_enter(p_timeout, null, p_key);
  -- For its refusal of rows that are not sound.
  perform soloist.locks_v1_inspect(p_timeout, p_namespace, p_name);
  case p_action
    when 'pause' then
      insert into soloist.locks_pauses values (p_namespace, p_name) on conflict do nothing;
    when 'resume' then
      delete from soloist.locks_pauses where namespace = p_namespace and name = p_name;
    when 'reset' then
      delete from soloist.locks_runs where namespace = p_namespace and name = p_name;
    when 'evict' then
      with removed as (
        delete from soloist.locks t
        where namespace = p_namespace and name = p_name and state <> 'waiting' returning t)
      select coalesce(array_agg(t), '{}') into v_holders
        from removed where soloist.locks_v1_end(t) > clock_timestamp();
      foreach l in array v_holders loop
        perform soloist.locks_v1_end_run(p_namespace, p_name, schedule, l.holder_id, 'lost')
          from soloist.locks_runs
          where namespace = p_namespace and name = p_name
            and l.holder_id in (holder_id, previous ->> 'holder_id');
      end loop;
      for v_backend in select distinct backend_pid from unnest(v_holders) h
          where soloist.locks_v1_end(h) = 'infinity' loop
        begin
          if not pg_terminate_backend(v_backend, p_timeout::bigint)
              and exists (select from pg_locks where pid = v_backend) then
            raise exception 'the holder''s session, backend %, was told to end but is still there',
              v_backend;
          end if;
        exception when insufficient_privilege then
          raise exception 'the holder lives with backend %, which role % may not end (%). %',
            v_backend, current_user, sqlerrm,
            'Connect as the holder''s role, as a superuser, or with pg_signal_backend';
        end;
      end loop;
      perform pg_notify('soloist', p_namespace || '/' || p_name);
  end case;
  return cardinality(v_holders);
end $$;

-- Removes a limited number of ended rows and old jobs. Returns how many holders that was, and
-- whether there may be more.
create or replace function soloist.locks_v1_sweep(
  p_timeout text, p_namespace text, p_retention bigint, p_limit integer) returns text
language plpgsql as $$
declare
  v_now     timestamptz := clock_timestamp();
  v_holders integer;
  v_rows    integer;
  v_runs    integer;
begin
  perform soloist.locks_v1_enter(p_timeout, null, null);
  with removed as (
    delete from soloist.locks where ctid = any (array(
      select ctid from soloist.locks t
      where namespace = p_namespace and soloist.locks_v1_sound(t) and soloist.locks_v1_end(t) <= v_now
      limit p_limit for update skip locked))
    returning state)
  select count(*) filter (where state <> 'waiting'), count(*) into v_holders, v_rows from removed;
  delete from soloist.locks_runs where ctid = any (array(
    select ctid from soloist.locks_runs r
    where namespace = p_namespace and started_at < v_now - soloist.locks_v1_millis(p_retention)
      and not exists (
        select from soloist.locks_runs other
        where other.namespace = p_namespace and other.name = r.name
          and (other.started_at >= v_now - soloist.locks_v1_millis(p_retention)
            or not soloist.locks_v1_sound(other)))
    limit p_limit for update skip locked));
  get diagnostics v_runs = row_count;
  return format(E'%s\t%s', v_holders, p_limit in (v_rows, v_runs));
end $$;
