-- Prolongs live holders.
-- KEYS: the record of each holder. ARGV: the id and the time to live in ms of each.
-- Returns for each 1 if it was renewed, 0 if it is gone, or why its record cannot be read.

--#include clock.lua
--#include record.lua

-- Many readers of one name cost one load and one save.
local records, changed, answers = {}, {}, {}
for i, key in ipairs(KEYS) do
  local record, failure = records[key], nil
  if not record then record, failure = load(key) end
  records[key] = record
  local seat = record and record.live[ARGV[2 * i - 1]]
  if seat then
    prolong(seat, ARGV[2 * i])
    changed[key] = record
  end
  answers[i] = failure or (seat and 1 or 0)
end
for _, record in pairs(changed) do save(record) end
return answers
