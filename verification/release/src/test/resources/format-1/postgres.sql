SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE SCHEMA soloist;

CREATE FUNCTION soloist.fence_v1_check(p_resource text, p_token bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
    declare
      v_highest bigint;
    begin
      insert into soloist.fence as old values (p_resource, p_token)
        on conflict (resource) do update set token = greatest(old.token, p_token)
        returning token into v_highest;
      if v_highest is distinct from p_token then
        raise exception 'fencing token % is stale', p_token
          using errcode = 'SL010', detail = v_highest;
      end if;
    end $$;

CREATE FUNCTION soloist.locks_v1_acquire(p_timeout text, p_session bigint, p_key bigint, p_namespace text, p_name text, p_id text, p_mode text, p_limit integer, p_host text, p_pid bigint, p_node text, p_trace_id text, p_ttl bigint, p_min_hold bigint, p_patience bigint, p_lock boolean, p_schedule text DEFAULT NULL::text, p_firing bigint DEFAULT NULL::bigint, p_delay bigint DEFAULT NULL::bigint, p_max_ahead bigint DEFAULT NULL::bigint, p_max_attempts integer DEFAULT NULL::integer) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
declare
  v_turn    boolean := "soloist"."locks_v1_enter"(p_timeout, p_session, p_key);
  l         "soloist"."locks";
  v_first   "soloist"."locks";          -- the holder with the lowest token
  v_own     "soloist"."locks";          -- the caller's row from an earlier call
  v_last    "soloist"."locks_runs";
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
    select * into v_last from "soloist"."locks_runs"
      where namespace = p_namespace and name = p_name and schedule = p_schedule;
    if found and not "soloist"."locks_v1_sound"(v_last) then
      return "soloist"."locks_v1_reject"(p_name, v_last.format);
    end if;
    v_resumed := v_last.outcome = 'unfinished' and v_last.holder_id = p_id;
  end if;

  loop
    v_now := clock_timestamp();
    for l in select * from "soloist"."locks" where namespace = p_namespace and name = p_name loop
      if not "soloist"."locks_v1_sound"(l) then
        return "soloist"."locks_v1_reject"(p_name, l.format);
      end if;
      v_end := "soloist"."locks_v1_end"(l);
      if v_end <= v_now then
        v_stale := true;
        continue;
      end if;
      if l.holder_id = p_id then
        v_own := l;
        if "soloist"."locks_v1_prolong"(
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
      if exists (select from "soloist"."locks_pauses" where namespace = p_namespace and name = p_name) then
        return 'paused';
      elsif p_firing > "soloist"."locks_v1_micros"(v_now) / 1000 + p_max_ahead then
        return format(E'ahead\t%s', "soloist"."locks_v1_micros"(v_now));
      end if;
      v_firing := timestamptz 'epoch' + "soloist"."locks_v1_millis"(p_firing);
      v_due := coalesce(v_last.finished_at, v_last.started_at) + "soloist"."locks_v1_millis"(p_delay);
      if v_last.name is null or v_resumed then
        null;
      elsif p_firing is null and p_delay > 0 and v_due > v_now then
        return format(E'early\t%s', "soloist"."locks_v1_micros"(v_due) - "soloist"."locks_v1_micros"(v_now));
      elsif v_firing <= v_last.firing and not (v_firing = v_last.firing
          and v_last.outcome = 'unfinished' and v_last.attempt < p_max_attempts
          and v_running is not true) then
        return format(E'claimed\t%s', "soloist"."locks_v1_micros"(v_last.firing));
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
        update "soloist"."locks" set wanted = true
          where namespace = p_namespace and name = p_name and not wanted and holder_id <> p_id;
      end if;
      if v_queued then
        insert into "soloist"."locks" as old values (p_namespace, p_name, p_id, 1, 'waiting', p_mode, 0,
            p_host, p_pid, p_node, p_trace_id, v_now, v_now + "soloist"."locks_v1_millis"(p_patience),
            null, null, null, false)
          on conflict (namespace, name, holder_id) do update set expires_at = excluded.expires_at
          where old.state = 'waiting';
      end if;
      return format(E'busy\t%s\t%s', v_queued,
          "soloist"."locks_v1_micros"(v_soonest) - "soloist"."locks_v1_micros"(v_now))
        || case when v_seats is null then ''
          else E'\n' || "soloist"."locks_v1_holder"(v_first, "soloist"."locks_v1_end"(v_first)) end;
    end if;

    exit when v_stale is null;
    -- This waits for a renewal in flight, and spares its row. So look again.
    delete from "soloist"."locks" t
      where namespace = p_namespace and name = p_name and "soloist"."locks_v1_end"(t) <= v_now;
    v_first := null; v_own := null; v_soonest := null; v_seats := null;
    v_writers := null; v_stale := null; v_running := null;
  end loop;

  -- A session's plain lock ends with a crash of the server, so its row need not outlast one.
  v_token := "soloist"."locks_v1_token"(p_session is null or p_schedule is not null or p_min_hold > 0);
  if v_own.name is not null then
    delete from "soloist"."locks" where namespace = p_namespace and name = p_name and holder_id = p_id;
  end if;
  if p_schedule is not null then
    v_attempt := case
      when v_resumed then v_last.attempt
      when v_firing = v_last.firing then v_last.attempt + 1
    end;
    insert into "soloist"."locks_runs" as old values (p_namespace, p_name, p_schedule, 1,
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
  insert into "soloist"."locks" values (p_namespace, p_name, p_id, 1, 'held', p_mode, v_token,
    p_host, p_pid, p_node, p_trace_id, v_now,
    case when p_session is null then v_end + "soloist"."locks_v1_millis"(p_ttl) end,
    v_end + "soloist"."locks_v1_millis"(nullif(p_min_hold, 0)),
    p_session, case when p_session is not null then pg_backend_pid() end, v_own.wanted is true);
  -- Last, because a rollback would not undo it.
  if p_lock and not (case p_mode
      when 'exclusive' then pg_try_advisory_lock(p_key) else pg_try_advisory_lock_shared(p_key) end) then
    raise exception 'another session holds advisory lock %', p_key using errcode = 'SL004';
  end if;
  return format(E'granted\t%s\t%s', v_token, coalesce(v_attempt, 1));
end $$;

CREATE FUNCTION soloist.locks_v1_administer(p_timeout text, p_key bigint, p_namespace text, p_name text, p_action text) RETURNS text
    LANGUAGE plpgsql
    AS $$
declare
  l         "soloist"."locks";
  v_holders "soloist"."locks"[] := '{}';
  v_backend integer;
begin
  perform "soloist"."locks_v1_enter"(p_timeout, null, p_key);
  -- For its refusal of rows that are not sound.
  perform "soloist"."locks_v1_inspect"(p_timeout, p_namespace, p_name);
  case p_action
    when 'pause' then
      insert into "soloist"."locks_pauses" values (p_namespace, p_name) on conflict do nothing;
    when 'resume' then
      delete from "soloist"."locks_pauses" where namespace = p_namespace and name = p_name;
    when 'reset' then
      delete from "soloist"."locks_runs" where namespace = p_namespace and name = p_name;
    when 'evict' then
      with removed as (
        delete from "soloist"."locks" t
        where namespace = p_namespace and name = p_name and state <> 'waiting' returning t)
      select coalesce(array_agg(t), '{}') into v_holders
        from removed where "soloist"."locks_v1_end"(t) > clock_timestamp();
      foreach l in array v_holders loop
        perform "soloist"."locks_v1_end_run"(p_namespace, p_name, schedule, l.holder_id, 'lost')
          from "soloist"."locks_runs"
          where namespace = p_namespace and name = p_name
            and l.holder_id in (holder_id, previous ->> 'holder_id');
      end loop;
      for v_backend in select distinct backend_pid from unnest(v_holders) h
          where "soloist"."locks_v1_end"(h) = 'infinity' loop
        begin
          if not pg_terminate_backend(v_backend, p_timeout::bigint)
              and exists (select from pg_locks where pid = v_backend) then
            raise exception 'the holder''s session, backend %, was told to end but is still there',
              v_backend;
          end if;
        exception when insufficient_privilege then
          raise exception 'the holder lives with backend %, which role % may not end (%). '
            'Connect as the holder''s role, as a superuser, or with pg_signal_backend',
            v_backend, current_user, sqlerrm;
        end;
      end loop;
      perform pg_notify('soloist', p_namespace || '/' || p_name);
  end case;
  return cardinality(v_holders);
end $$;

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE soloist.locks (
    namespace text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    holder_id text NOT NULL COLLATE pg_catalog."C",
    format smallint NOT NULL,
    state text NOT NULL,
    mode text NOT NULL,
    token bigint NOT NULL,
    host text NOT NULL,
    pid bigint NOT NULL,
    node text,
    trace_id text,
    acquired_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone,
    keep_until timestamp with time zone,
    session bigint,
    backend_pid integer,
    wanted boolean NOT NULL
)
WITH (fillfactor='70');

COMMENT ON TABLE soloist.locks IS 'Soloist format 1';

CREATE FUNCTION soloist.locks_v1_end(l soloist.locks) RETURNS timestamp with time zone
    LANGUAGE sql
    AS $$
  select case
    when l.session is null then l.expires_at
    when l.session::text = current_setting('soloist.session', true)
      or not pg_try_advisory_xact_lock_shared(l.session) then 'infinity'
    else coalesce(l.keep_until, '-infinity')
  end
$$;

CREATE FUNCTION soloist.locks_v1_end_run(p_namespace text, p_name text, p_schedule text, p_id text, p_outcome text) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  r "soloist"."locks_runs";
begin
  select * into r from "soloist"."locks_runs"
    where namespace = p_namespace and name = p_name and schedule = p_schedule;
  if not "soloist"."locks_v1_sound"(r) and found then
    perform "soloist"."locks_v1_reject"(p_name, r.format);
  elsif r.outcome = 'unfinished' and r.holder_id = p_id and p_outcome is not null then
    update "soloist"."locks_runs"
      set outcome = p_outcome, finished_at = clock_timestamp(), previous = null
      where namespace = p_namespace and name = p_name and schedule = p_schedule;
  elsif r.outcome = 'unfinished' and r.holder_id = p_id then
    delete from "soloist"."locks_runs"
      where namespace = p_namespace and name = p_name and schedule = p_schedule;
    -- What came before a restored run is forgotten. It stands in for that, so that giving it back
    -- too cannot free a firing that has run.
    insert into "soloist"."locks_runs"
      select * from jsonb_populate_record(null::"soloist"."locks_runs", r.previous || jsonb_build_object(
        'previous', case r.previous ->> 'outcome' when 'unfinished' then r.previous end))
      where r.previous is not null;
  elsif r.previous ->> 'outcome' = 'unfinished' and r.previous ->> 'holder_id' = p_id
      and p_outcome is not null then
    -- Else a give-back would restore a finished run as a crashed one, and it would be repeated.
    update "soloist"."locks_runs"
      set previous = previous
        || jsonb_build_object('outcome', p_outcome, 'finished_at', clock_timestamp())
      where namespace = p_namespace and name = p_name and schedule = p_schedule;
  end if;
end $$;

CREATE FUNCTION soloist.locks_v1_enter(p_timeout text, p_session bigint, p_key bigint) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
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

CREATE FUNCTION soloist.locks_v1_holder(l soloist.locks, p_end timestamp with time zone) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  select format(E'holder\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s',
    l.holder_id, l.mode, l.token, l.host, l.pid, l.node, l.trace_id,
    "soloist"."locks_v1_micros"(l.acquired_at),
    "soloist"."locks_v1_micros"(nullif(p_end, 'infinity')),
    l.state = 'released' or (l.session is not null and p_end <> 'infinity'))
$$;

CREATE FUNCTION soloist.locks_v1_inspect(p_timeout text, p_namespace text, p_name text) RETURNS text
    LANGUAGE plpgsql
    AS $$
begin
  perform set_config('lock_timeout', p_timeout, true);
  return (select concat_ws(E'\n', E'name\t' || p_name, string_agg(line, E'\n')) from (
    select case
        when not "soloist"."locks_v1_sound"(l) then "soloist"."locks_v1_reject"(name, format)
        when state <> 'waiting' and ends > clock_timestamp() then "soloist"."locks_v1_holder"(l, ends)
      end
      from "soloist"."locks" l, "soloist"."locks_v1_end"(l) ends
      where namespace = p_namespace and name = p_name
    union all
    select case
        when not "soloist"."locks_v1_sound"(r) then "soloist"."locks_v1_reject"(name, format)
        else format(E'run\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s',
          holder_id, schedule, token, host, pid, node, trace_id,
          "soloist"."locks_v1_micros"(firing), "soloist"."locks_v1_micros"(started_at),
          "soloist"."locks_v1_micros"(finished_at), outcome, attempt)
      end
      from "soloist"."locks_runs" r where namespace = p_namespace and name = p_name
    union all
    select 'paused' from "soloist"."locks_pauses" where namespace = p_namespace and name = p_name
  ) lines(line));
end $$;

CREATE FUNCTION soloist.locks_v1_key(text, text) RETURNS bigint
    LANGUAGE sql STABLE
    AS $_$
  select ('x' || encode(sha256(convert_to(
    concat_ws('/', replace('"soloist"."locks"', '"', ''), $1, $2), 'UTF8')), 'hex'))::bit(64)::bigint
$_$;

CREATE FUNCTION soloist.locks_v1_list(p_timeout text, p_namespace text, p_after text, p_limit integer) RETURNS text
    LANGUAGE plpgsql
    AS $$
begin
  perform set_config('lock_timeout', p_timeout, true);
  return (
    select coalesce(string_agg(
      "soloist"."locks_v1_inspect"(p_timeout, p_namespace, name), E'\n' order by name), '')
    from (
      (select distinct name from "soloist"."locks"
        where namespace = p_namespace and name > p_after order by name limit p_limit)
      union (select distinct name from "soloist"."locks_runs"
        where namespace = p_namespace and name > p_after order by name limit p_limit)
      union (select name from "soloist"."locks_pauses"
        where namespace = p_namespace and name > p_after order by name limit p_limit)
      order by name limit p_limit) page);
end $$;

CREATE FUNCTION soloist.locks_v1_micros(timestamp with time zone) RETURNS bigint
    LANGUAGE sql STABLE
    AS $_$ select (extract(epoch from $1) * 1000000)::bigint $_$;

CREATE FUNCTION soloist.locks_v1_millis(bigint) RETURNS interval
    LANGUAGE sql IMMUTABLE
    AS $_$ select $1 * interval '1 millisecond' $_$;

CREATE FUNCTION soloist.locks_v1_prolong(p_session bigint, p_namespace text, p_name text, p_id text, p_ttl bigint, p_min_hold bigint, p_wait boolean) RETURNS text
    LANGUAGE plpgsql
    AS $$
declare
  l        "soloist"."locks";
  v_writes boolean := p_session is null or p_min_hold > 0;
  v_locked boolean := false;
  v_now    timestamptz;
begin
  if v_writes and p_wait then
    select * into l from "soloist"."locks"
      where namespace = p_namespace and name = p_name and holder_id = p_id for update;
    v_locked := found;
  elsif v_writes then
    select * into l from "soloist"."locks"
      where namespace = p_namespace and name = p_name and holder_id = p_id for update skip locked;
    v_locked := found;
  end if;
  if not v_locked then
    select * into l from "soloist"."locks"
      where namespace = p_namespace and name = p_name and holder_id = p_id;
  end if;
  v_now := clock_timestamp();
  if not found then
    return '-';
  elsif not "soloist"."locks_v1_sound"(l) then
    return '!';
  elsif l.state <> 'held' or l.session is distinct from p_session or l.expires_at <= v_now then
    return '-';
  elsif v_locked then
    update "soloist"."locks" set
        expires_at = case when session is null
          then greatest(expires_at, v_now + "soloist"."locks_v1_millis"(p_ttl)) end,
        keep_until = greatest(keep_until, v_now + "soloist"."locks_v1_millis"(nullif(p_min_hold, 0)))
      where namespace = p_namespace and name = p_name and holder_id = p_id;
  elsif v_writes then
    return '?';
  end if;
  return '+';
end $$;

CREATE FUNCTION soloist.locks_v1_reject(p_name text, p_format smallint) RETURNS text
    LANGUAGE plpgsql
    AS $$
begin
  raise exception using errcode = 'SL001', message = case p_format
    when 1 then format('a record of %L is damaged', p_name)
    else format('a record of %L has format version %s, but this release knows only 1', p_name, p_format)
  end;
end $$;

CREATE FUNCTION soloist.locks_v1_release(p_timeout text, p_session bigint, p_key bigint, p_namespace text, p_name text, p_id text, p_keep_for bigint, p_schedule text, p_outcome text, p_unlock text) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
declare
  v_turn boolean := "soloist"."locks_v1_enter"(p_timeout, p_session, p_key);
  l      "soloist"."locks";
  v_live boolean;
  v_done boolean;
  v_set  text;
begin
  if p_schedule is not null then
    perform "soloist"."locks_v1_end_run"(p_namespace, p_name, p_schedule, p_id, p_outcome);
  elsif p_keep_for = 0 then
    -- If a crash loses this, the name stays taken until the lease ends, and no longer.
    v_set := set_config('synchronous_commit', 'off', true);
  end if;
  delete from "soloist"."locks"
    where namespace = p_namespace and name = p_name and holder_id = p_id returning * into l;
  if found then
    if not "soloist"."locks_v1_sound"(l) then
      return "soloist"."locks_v1_reject"(p_name, l.format);
    end if;
    v_live := l.state = 'held' and (l.session = p_session or l.expires_at > clock_timestamp());
    -- The rare cases, in which a minimum hold may put the row back.
    if p_keep_for > 0 or v_live is not true then
      v_live := v_live or (l.state = 'held' and "soloist"."locks_v1_end"(l) = 'infinity');
      if v_live then
        l.keep_until := clock_timestamp() + "soloist"."locks_v1_millis"(p_keep_for);
      end if;
      if l.keep_until > clock_timestamp() then
        l.state := 'released'; l.expires_at := l.keep_until; l.session := null; l.backend_pid := null;
        insert into "soloist"."locks" values (l.*);
      end if;
    end if;
    if l.wanted then
      perform pg_notify('soloist', p_namespace || '/' || p_name);
    end if;
  end if;
  if p_unlock is not null then
    v_done := case p_unlock
      when 'exclusive' then pg_advisory_unlock(p_key) else pg_advisory_unlock_shared(p_key) end;
  end if;
  return (v_live is true)::text;
end $$;

CREATE FUNCTION soloist.locks_v1_renew(p_timeout text, p_session bigint, p_namespace text, p_names text[], p_ids text[], p_ttls bigint[], p_min_holds bigint[]) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
begin
  perform "soloist"."locks_v1_enter"(p_timeout, p_session, null);
  -- A batch does not wait for a row: that would hold up the rest, and could deadlock.
  return (
    select string_agg("soloist"."locks_v1_prolong"(
      p_session, p_namespace, name, id, ttl, min_hold, cardinality(p_ids) = 1), '' order by n)
    from unnest(p_names, p_ids, p_ttls, p_min_holds) with ordinality asked(name, id, ttl, min_hold, n));
end $$;

CREATE FUNCTION soloist.locks_v1_sound(l soloist.locks) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $_$
  select l.format = 1
    and l.state in ('held', 'released', 'waiting')
    and (l.mode in ('exclusive', 'shared') or l.mode ~ '^permits:[1-9][0-9]{0,9}$')
    and (l.session is null) <> (l.expires_at is null)
$_$;

CREATE TABLE soloist.locks_runs (
    namespace text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    schedule text NOT NULL COLLATE pg_catalog."C",
    format smallint NOT NULL,
    firing timestamp with time zone NOT NULL,
    holder_id text NOT NULL,
    token bigint NOT NULL,
    host text NOT NULL,
    pid bigint NOT NULL,
    node text,
    trace_id text,
    started_at timestamp with time zone NOT NULL,
    finished_at timestamp with time zone,
    outcome text NOT NULL,
    attempt integer NOT NULL,
    previous jsonb
)
WITH (fillfactor='70');

CREATE FUNCTION soloist.locks_v1_sound(r soloist.locks_runs) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  select r.format = 1 and r.outcome in ('unfinished', 'succeeded', 'failed', 'lost')
$$;

CREATE FUNCTION soloist.locks_v1_sweep(p_timeout text, p_namespace text, p_retention bigint, p_limit integer) RETURNS text
    LANGUAGE plpgsql
    AS $$
declare
  v_now     timestamptz := clock_timestamp();
  v_holders integer;
  v_rows    integer;
  v_runs    integer;
begin
  perform "soloist"."locks_v1_enter"(p_timeout, null, null);
  with removed as (
    delete from "soloist"."locks" where ctid = any (array(
      select ctid from "soloist"."locks" t
      where namespace = p_namespace and "soloist"."locks_v1_sound"(t) and "soloist"."locks_v1_end"(t) <= v_now
      limit p_limit for update skip locked))
    returning state)
  select count(*) filter (where state <> 'waiting'), count(*) into v_holders, v_rows from removed;
  delete from "soloist"."locks_runs" where ctid = any (array(
    select ctid from "soloist"."locks_runs" r
    where namespace = p_namespace and started_at < v_now - "soloist"."locks_v1_millis"(p_retention)
      and not exists (
        select from "soloist"."locks_runs" other
        where other.namespace = p_namespace and other.name = r.name
          and (other.started_at >= v_now - "soloist"."locks_v1_millis"(p_retention)
            or not "soloist"."locks_v1_sound"(other)))
    limit p_limit for update skip locked));
  get diagnostics v_runs = row_count;
  return format(E'%s\t%s', v_holders, p_limit in (v_rows, v_runs));
end $$;

CREATE FUNCTION soloist.locks_v1_token(p_flush boolean) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
declare
  v_setting text := 'soloist.flushed_' || '"soloist"."locks_tokens"'::regclass::oid::text;
  v_flushed bigint := nullif(current_setting(v_setting, true), '');
  v_token   bigint := nextval('"soloist"."locks_tokens"');
  v_clock   bigint := "soloist"."locks_v1_micros"(clock_timestamp());
  v_set     text;
begin
  if v_flushed is null or v_clock > v_token + 1000000 then
    perform pg_advisory_xact_lock(x'736f6c6f'::integer, 2);
    select max(nextval('"soloist"."locks_tokens"')) into v_token
      from generate_series(0, case when v_flushed is null then 1000 else 0 end);
    -- No step back: whoever draws meanwhile finds the same gap, and waits for the lock above.
    if v_clock > v_token + 1000000 then
      v_token := setval('"soloist"."locks_tokens"', v_clock);
    end if;
  end if;
  if not p_flush and v_token <= v_flushed + 1000 then
    v_set := set_config('synchronous_commit', 'off', true);
  else
    v_set := set_config(v_setting, v_token::text, false);
  end if;
  return v_token;
end $$;

CREATE TABLE soloist.fence (
    resource text NOT NULL COLLATE pg_catalog."C",
    token bigint NOT NULL
);

CREATE TABLE soloist.locks_pauses (
    namespace text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C"
);

CREATE SEQUENCE soloist.locks_tokens
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

INSERT INTO soloist.fence (resource, token) VALUES ('books', 4070408431562000);

INSERT INTO soloist.locks (namespace, name, holder_id, format, state, mode, token, host, pid, node, trace_id, acquired_at, expires_at, keep_until, session, backend_pid, wanted) VALUES ('default', 'held', '4edf9222f3f761a9580a-3', 1, 'held', 'exclusive', 4070408431298973, 'app-1', 22067, 'first-release', NULL, '2098-12-26 05:00:31.315166+00', '2125-07-20 05:00:31.315231+00', NULL, NULL, NULL, false);
INSERT INTO soloist.locks (namespace, name, holder_id, format, state, mode, token, host, pid, node, trace_id, acquired_at, expires_at, keep_until, session, backend_pid, wanted) VALUES ('advisory', 'held', '49bb929020a7f367bb30-3', 1, 'held', 'exclusive', 4070408431299977, 'app-1', 22067, 'first-release', NULL, '2098-12-26 05:00:31.535736+00', NULL, NULL, 8278068788887577365, 23600, false);

INSERT INTO soloist.locks_pauses (namespace, name) VALUES ('default', 'Mahnläufe/EU');
INSERT INTO soloist.locks_pauses (namespace, name) VALUES ('advisory', 'Mahnläufe/EU');

INSERT INTO soloist.locks_runs (namespace, name, schedule, format, firing, holder_id, token, host, pid, node, trace_id, started_at, finished_at, outcome, attempt, previous) VALUES ('default', 'billing', 'default', 1, '2026-01-01 02:00:00+00', '4edf9222f3f761a9580a-1', 4070408431298971, 'app-1', 22067, 'first-release', NULL, '2098-12-26 05:00:31.297772+00', '2098-12-26 05:00:31.304614+00', 'succeeded', 1, NULL);
INSERT INTO soloist.locks_runs (namespace, name, schedule, format, firing, holder_id, token, host, pid, node, trace_id, started_at, finished_at, outcome, attempt, previous) VALUES ('advisory', 'billing', 'default', 1, '2026-01-01 02:00:00+00', '49bb929020a7f367bb30-1', 4070408431299975, 'app-1', 22067, 'first-release', NULL, '2098-12-26 05:00:31.469044+00', '2098-12-26 05:00:31.477221+00', 'succeeded', 1, NULL);

SELECT pg_catalog.setval('soloist.locks_tokens', 4070408431299977, true);

ALTER TABLE ONLY soloist.fence
    ADD CONSTRAINT fence_pkey PRIMARY KEY (resource);

ALTER TABLE ONLY soloist.locks_pauses
    ADD CONSTRAINT locks_pauses_pkey PRIMARY KEY (namespace, name);

ALTER TABLE ONLY soloist.locks
    ADD CONSTRAINT locks_pkey PRIMARY KEY (namespace, name, holder_id);

ALTER TABLE ONLY soloist.locks_runs
    ADD CONSTRAINT locks_runs_pkey PRIMARY KEY (namespace, name, schedule);

UPDATE soloist.locks SET backend_pid = pg_backend_pid() WHERE session IS NOT NULL;
SELECT pg_advisory_lock(-311752104307286534), pg_advisory_lock(-2304202747518590809), pg_advisory_lock(8278068788887577365);
