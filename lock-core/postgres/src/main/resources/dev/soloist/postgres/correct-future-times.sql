-- Moves a name's times that lie in the future back to now, as Ledger.correctFutureTimes does, and
-- returns whether there were any. It is no function of schema.sql, because the application's role
-- may be unable to add one.
select soloist.locks_v1_enter(?, null, ?);

-- For its refusal of rows that are not sound.
select soloist.locks_v1_inspect(?, ?, ?);

-- Durations are taken in seconds, since a day is not 24 hours in every time zone.
with given(namespace, name, now) as materialized (values (?::text, ?::text, clock_timestamp())),
holders as (
  update soloist.locks l set
    acquired_at = now,
    expires_at = now + extract(epoch from expires_at - acquired_at) * interval '1 second',
    keep_until = now + extract(epoch from keep_until - acquired_at) * interval '1 second'
  from given
  where l.namespace = given.namespace and l.name = given.name and acquired_at > now
  returning 1),
runs as (
  update soloist.locks_runs r set
    started_at = least(started_at, now),
    finished_at = case when finished_at > now then now else finished_at end
  from given
  where r.namespace = given.namespace and r.name = given.name
    and greatest(started_at, finished_at) > now
  returning 1)
select (exists (select from holders) or exists (select from runs))::text
