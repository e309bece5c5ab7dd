-- Prolongs live holders.
-- KEYS: the record of each holder. ARGV: the id and the time to live in ms of each.
-- Returns for each 1 if it was renewed, 0 if it is gone, or why its record cannot be read.

--#include alone.lua
--#include clock.lua
--#include record.lua

-- A record of this holder alone is the common case, and needs only a new end of its one line.
local function prolong_alone(key, id, millis)
  local text, stored = held_alone(key, id)
  if not text then return false end
  local expires, wanted = tonumber(stored), now + millis * 1000
  if expires <= now or expires > wanted then return false end
  redis.call('SET', key, string.sub(text, 1, -18) .. digits(wanted) .. '\n', 'PX', millis)
  return true
end

-- Many readers of one name cost one load and one save.
local records, changed, lacking = {}, {}, nil
local function renew(key, id, millis)
  local record, failure = records[key], nil
  if not record then
    if prolong_alone(key, id, millis) then return 1 end
    record, failure = load(key)
  end
  records[key] = record
  local seat = record and record.live[id]
  if not seat then
    lacking = record or lacking
    return failure or 0
  end
  prolong(seat, millis)
  changed[key] = record
  return 1
end

local answers = {}
for i, key in ipairs(KEYS) do answers[i] = renew(key, ARGV[2 * i - 1], ARGV[2 * i]) end
for _, record in pairs(changed) do save(record) end
return lacking and on_replica(lacking.key, lacking.stored) or answers
