-- Evicts a name's holders. The function takes one limit both for locks and for the end of a
-- holder's session, so the locks are taken beforehand, under a shorter one.
select soloist.locks_v1_enter(?, null, ?);
select name from soloist.locks where namespace = ? and name = ? for update;
select name from soloist.locks_runs where namespace = ? and name = ? for update;
select soloist.locks_v1_administer(?, ?, ?, ?, 'evict')
