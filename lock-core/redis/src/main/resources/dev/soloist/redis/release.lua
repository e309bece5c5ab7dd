-- Removes one holder or waiter, and ends its run.
-- KEYS: the record.
-- ARGV: the holder's id; then, if needed, for how many ms it keeps the name; then the schedule of
--   its run; then the outcome, unless the claim is given back.
-- Returns 1 if it was a live holder, else 0; for a run, with the runs.

local OWN_KEYS = 1
--#include guard.lua
--#include alone.lua

-- A record of this holder alone is the common case, and needs none of the functions below.
if not ARGV[2] and held_alone(KEYS[1], ARGV[1]) then
  redis.call('DEL', KEYS[1])
  redis.pcall('PUBLISH', KEYS[1], '')
  return 1
end

--#include clock.lua
--#include record.lua

local id, keep, schedule, outcome = ARGV[1], tonumber(ARGV[2] or 0), ARGV[3], ARGV[4]
local record, failure = load(KEYS[1])
if failure then return failure end

local seat, waited = record.live[id], record.waiters[id]
local ended = schedule and end_run(record, schedule, id, outcome)
record.waiters[id] = nil
if seat and keep > 0 then
  seat.released, seat.expires = true, now + keep * 1000
elseif seat then
  for place, other in ipairs(record.seats) do
    if other == seat then table.remove(record.seats, place) break end
  end
end
local reply = seat and 1 or 0
if schedule then reply = with_runs(record, reply) end
if not (seat or waited or ended) then return on_replica(record.key, record.stored) or reply end
save(record)
hint(KEYS[1])
return reply
