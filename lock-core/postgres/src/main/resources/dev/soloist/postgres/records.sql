-- The table of the records that Soloist's PostgreSQL stores keep beside their locks, format 1.
-- It is safe to run again, before or after schema.sql. Locks work without it.
do $$
begin
  -- Installers take turns, with those of schema.sql too.
  perform pg_advisory_xact_lock(x'736f6c6f'::integer, 1);
  begin
    if not exists (select from pg_namespace where nspname = 'soloist') then
      create schema soloist;
    end if;
  exception when unique_violation or duplicate_schema then
    -- The fence was first. Opening a catalog brings this session's view of them up to date.
    perform from pg_namespace limit 1;
  end;
  if to_regclass('soloist.locks_records') is null then
    create table soloist.locks_records (
      namespace text collate "C" not null,
      key       text collate "C" not null,
      value     text not null,
      -- Random, so that none comes back after a delete, a restore or a failover.
      version   uuid not null default gen_random_uuid(),
      primary key (namespace, key)
    );
    comment on table soloist.locks_records is 'Soloist records format 1';
  end if;
end $$;
