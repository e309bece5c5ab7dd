-- Reads the epoch KEYS[1], or replaces it.
-- ARGV: 1 if INFO may be tried; then, to write: the expected process and text, and the new text.
-- Returns the text after its first line or '', the process, the time, and INFO's answer or ''.

--#include clock.lua
--#include process.lua
--#include stored.lua

local text, failure = fetch_body(KEYS[1])
if failure then return failure end
if ARGV[2] == process and ARGV[3] == (text or '') then
  text = ARGV[4]
  redis.call('SET', KEYS[1], FORMAT .. text)
end

local info = ARGV[1] == '1' and redis.pcall('INFO', 'server')
info = type(info) == 'string' and info .. redis.call('INFO', 'replication') or ''
return on_replica(KEYS[1], text) or {text or '', process, now, info}
