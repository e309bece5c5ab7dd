-- Returns the lines of the record KEYS[1] that have not expired.

--#include clock.lua
--#include record.lua

local record, failure = load(KEYS[1])
if failure then return failure end
return (lines_of(record))
