-- Removes the holders of KEYS[1], marks their runs as lost, and returns how many there were.

--#include clock.lua
--#include record.lua

local record, failure = load(KEYS[1])
if failure then return failure end
local seats = record.seats
for _, seat in ipairs(seats) do
  for schedule in pairs(record.runs) do end_run(record, schedule, seat.id, 'lost') end
end
record.seats = {}
save(record)
hint(KEYS[1])
return #seats
