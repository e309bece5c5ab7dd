-- Makes sure that a synchronous standby has the end of a run whose release found no holder. An
-- earlier try may have committed on the primary alone, if its backend was ended while it waited for
-- the standby. The release is repeated here, since a pooler may have moved to a new primary.
select soloist.locks_v1_release(?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- Only a commit that has written waits for the standby, and a claim that was given back has left no
-- row to write. Nobody else sees this one, and no namespace is empty.
insert into soloist.locks_pauses values ('', ?);
delete from soloist.locks_pauses where namespace = '' and name = ?
