-- Changes each key that still holds what the caller saw, and returns the positions of those that do not.
-- ARGV: the job's value type; an action letter for each key; then for each key the expiry seen (empty for
-- "whatever it holds"), the value seen, the new value and the new expiry.
local KEYS, ARGV, tonumber = KEYS, ARGV, tonumber
local CREATE, RENEW, REMOVE = string.byte('ced', 1, 3)
local holds, put

if ARGV[1] == 'string' then
  local values = call('MGET', unpack(KEYS))
  holds = function(i, value) return values[i] == value end
  put = function(key, value, expiry) call('SET', key, value, 'PXAT', expiry) end
else
  local function unpack_fields(packed)
    local items, at = {}, 1
    while at <= #packed do
      local colon = string.find(packed, ':', at, true)
      at = colon + 1 + tonumber(string.sub(packed, at, colon - 1))
      items[#items + 1] = string.sub(packed, colon + 1, at - 1)
    end
    return items
  end
  holds = function(i, value)
    local items = unpack_fields(value)
    if redis.pcall('HLEN', KEYS[i]) ~= #items / 2 then return false end
    for j = 1, #items, 2 do
      if call('HGET', KEYS[i], items[j]) ~= items[j + 1] then return false end
    end
    return true
  end
  put = function(key, value, expiry, absent)
    local items = unpack_fields(value)
    -- Redis checks maxmemory only at a script's first write, and never for DEL.
    if not absent then call('DEL', key) end
    for j = 1, #items, 1000 do call('HSET', key, unpack(items, j, math.min(j + 999, #items))) end
    call('PEXPIREAT', key, expiry)
  end
end

local actions, missed = { string.byte(ARGV[2], 1, -1) }, {}
for i = 1, #KEYS do
  local key, action, at = KEYS[i], actions[i], 4 * i - 1
  local as_seen
  if action == CREATE then
    as_seen = call('EXISTS', key) == 0
  else
    as_seen = ARGV[at] == '' or holds(i, ARGV[at + 1]) and expiry_of(key) == tonumber(ARGV[at])
  end
  if not as_seen then
    missed[#missed + 1] = i - 1
  elseif action == RENEW then
    call('PEXPIREAT', key, ARGV[at + 3])
  elseif action == REMOVE then
    call('DEL', key)
  else
    put(key, ARGV[at + 2], ARGV[at + 3], action == CREATE)
  end
end
return missed
