-- Writes a record if it has the expected version.
-- KEYS: the record; for a new one also the index's directory and pages.
-- ARGV: its name; the new version; the value; the expected version, unless the record is new.
-- Returns 1 if it wrote, else 0.

--#include records/entry.lua
--#include records/index.lua

local key, directory, name = KEYS[1], KEYS[2], ARGV[1]
local entry, failure = load_entry(key)
if failure then return failure end
if (entry and entry[1] or nil) ~= ARGV[4] then return on_replica(key, entry) or 0 end

local function save_entry()
  redis.call('SET', key, FORMAT .. 'version=' .. ARGV[2] .. '\n' .. ARGV[3])
  redis.pcall('PUBLISH', key, '')
  return 1
end
if entry then return save_entry() end

local page, reply = load_page(directory, name)
if not page then return reply end
local names = page.names
if names[page.at] ~= name then table.insert(names, page.at, name) end
if #names <= PAGE_SIZE then
  save_names(page.key, names)
  return save_entry()
end

local half = PAGE_SIZE / 2
local bound = names[half + 1]
local upper = directory .. ':' .. bound
if not is_given(upper) then return {'needs', page.key, upper} end
table.insert(page.bounds, page.number + 1, bound)
save_names(upper, names, half + 1)
save_names(directory, page.bounds)
save_names(page.key, names, 1, half)
return save_entry()
