-- Ends the session that has locked the given key, if the server still has it.
select count(pg_terminate_backend(pid, ?::bigint))::text
from pg_locks
where locktype = 'advisory' and mode = 'ExclusiveLock' and granted and objsubid = 1
  and (classid::bigint << 32 | objid::bigint) = ?::bigint
  and database = (select oid from pg_database where datname = current_database())
