-- Returns the time in microseconds, and then for each of KEYS its version and value, or nil.

--#include clock.lua
--#include records/entry.lua

local reply = {now}
for i, key in ipairs(KEYS) do
  local entry, failure = load_entry(key)
  if failure then return failure end
  reply[i + 1] = entry
end
return on_replica(KEYS[1], reply[2]) or reply
