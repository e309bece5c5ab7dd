-- Tells this server process from others, with no privilege: it is a digest of where the Lua
-- interpreter lies in memory, which the operating system chooses at random for each process.
local process = string.sub(redis.sha1hex(tostring(redis)), 1, 16)
