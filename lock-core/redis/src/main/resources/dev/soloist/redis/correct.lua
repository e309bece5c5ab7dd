-- Moves the times in KEYS[1] that were recorded while the clock was ahead back to now, and the key's
-- expiry with them. Tokens and firings stay. Returns 1 if there were any, else 0.

--#include clock.lua
--#include record.lua

local record, failure = load(KEYS[1])
if failure then return failure end

local corrected = false
for _, seat in ipairs(record.seats) do
  local acquired = tonumber(seat.acquired)
  if acquired > now then
    -- An end before the grant is that of a minimum hold, set after the clock had come back.
    if seat.expires > acquired then seat.expires = seat.expires - (acquired - now) end
    seat.acquired, corrected = digits(now), true
  end
end
for _, runs in ipairs({record.runs, record.replaced}) do
  for _, run in pairs(runs) do
    for _, field in ipairs({'started', 'finished'}) do
      if (tonumber(run[field]) or 0) > now then run[field], corrected = digits(now), true end
    end
  end
end
if corrected then save(record) end
return corrected and 1 or 0
