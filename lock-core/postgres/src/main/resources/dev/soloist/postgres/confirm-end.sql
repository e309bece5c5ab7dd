-- Makes sure that a synchronous standby has the end of a run whose release found no holder. An
-- earlier try may have committed on the primary alone, if its backend was ended while it waited for
-- the standby. Only a commit that has written waits too, and locking a row counts as writing.
--
-- The release is repeated in this transaction, since a pooler may have moved to a new primary.
select soloist.locks_v1_release(?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

select count(*) from (
  select from soloist.locks_runs where namespace = ? and name = ? and holder_id = ? for update) locked
