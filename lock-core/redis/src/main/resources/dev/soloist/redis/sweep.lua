-- Removes the lines of expired holders from KEYS[1], and returns how many there were.

--#include clock.lua
--#include record.lua

local record, failure = load(KEYS[1])
if failure then return failure end
if record.expired > 0 then save(record) end
return record.expired
