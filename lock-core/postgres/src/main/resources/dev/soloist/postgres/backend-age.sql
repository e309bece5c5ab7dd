-- Returns whether this backend is older than so many microseconds. After SET ROLE its start may be
-- hidden, and the second parameter is the answer.
select coalesce(backend_start < clock_timestamp() - ? * interval '1 microsecond', ?)::text
from pg_stat_activity where pid = pg_backend_pid()
