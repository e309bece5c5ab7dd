-- Forgets the runs of the job KEYS[1].

--#include clock.lua
--#include record.lua

local record, failure = load(KEYS[1])
if failure then return failure end
record.runs, record.replaced = {}, {}
save(record)
return 1
