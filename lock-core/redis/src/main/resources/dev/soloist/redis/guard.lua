-- Ends the including script, before it has done anything, unless the server has the epoch that the
-- caller has checked. The including script defines OWN_KEYS, and a call with no more is not guarded.
-- The further key is the epoch, or where keys have slots this slot's copy of its first two lines.
-- The last three arguments are: the epoch's version; 'epoch' if the key is no copy, and otherwise
--   what the previous call returned, if the caller has checked the epoch since; 1 to hold grants back.
-- Returns {'unchecked', what to pass next time}.

local held_back = false
if #KEYS > OWN_KEYS then
--#include process.lua
  held_back = table.remove(ARGV) == '1'
  local proof = table.remove(ARGV)
  local stamp = 'format=1\nstamp=' .. table.remove(ARGV) .. '/' .. process .. '\n'
  local key = KEYS[#KEYS]
  local text = redis.pcall('GET', key)
  if type(text) ~= 'string' or string.sub(text, 1, #stamp) ~= stamp then
    if proof == 'epoch' then return {'unchecked', proof} end
    -- A copy that is the same before and after the caller's check shows that no data went meanwhile.
    if type(text) ~= 'string' then
      text = 'format=1\nunchecked=' .. table.concat(redis.call('TIME'), '.') .. '\n'
      redis.call('SET', key, text)
    end
    local found = redis.sha1hex(text .. process)
    if proof ~= found then return {'unchecked', found} end
    redis.call('SET', key, stamp)
  end
end
