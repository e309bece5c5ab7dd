-- Pauses the job KEYS[1] if ARGV[1] is 1, and resumes it otherwise.

--#include clock.lua
--#include record.lua

local record, failure = load(KEYS[1])
if failure then return failure end
record.paused = ARGV[1] == '1'
save(record)
return 1
