-- The table and function behind PostgresFence, format 1. It is safe to run again.
do $install$
begin
  if to_regprocedure('soloist.fence_v1_check(text, bigint)') is not null then
    return;
  end if;

  -- Of two transactions that create the same thing, the second waits, and fails if the first
  -- commits. It then has what it came for.
  begin
    if to_regnamespace(quote_ident('soloist')) is null then
      create schema soloist;
    end if;
  exception when unique_violation or duplicate_schema then
    -- Opening a catalog brings this session's view of the catalogs up to date.
    perform from pg_namespace limit 1;
  end;

  begin
    create table if not exists soloist.fence (
      resource text collate "C" primary key,
      token    bigint not null      -- the highest that a committed transaction has shown
    );

    -- The row stays locked until the caller's transaction ends, so a newer holder waits for an
    -- older one's commit, and an older one that comes later fails.
    create function soloist.fence_v1_check(p_resource text, p_token bigint) returns void
    language plpgsql as $$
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
  exception when unique_violation or duplicate_table or duplicate_object or duplicate_function then
    perform from pg_proc limit 1;
  end;
end $install$;
