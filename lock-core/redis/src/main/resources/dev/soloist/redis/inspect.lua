-- Returns the lines of the record KEYS[1] that have not expired, with the runs.

local OWN_KEYS = 1
--#include guard.lua
--#include clock.lua
--#include record.lua

local record, failure = load(KEYS[1])
if failure then return failure end
return with_runs(record, (lines_of(record)))
