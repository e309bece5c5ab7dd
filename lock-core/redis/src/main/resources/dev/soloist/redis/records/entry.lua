-- Reads one record of the RecordStore: the format, a line with its version, and then its value.

--#include stored.lua

-- Returns the version and the value as a list, or false; or nil and an error reply.
local function load_entry(key)
  local body, failure = fetch_body(key)
  if not body then return body, failure end
  local version, start = string.match(body, '^version=([^\n]+)\n()')
  if not version then return damaged(key, 'its second line is not a version') end
  return {version, string.sub(body, start)}
end
