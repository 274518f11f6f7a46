-- Changes each key that still holds what the caller saw, and returns the positions of those that do not.
-- ARGV: the job's value type; two letters for each key, the action and the type seen ('*' for "whatever it
-- holds"); then for each key the expiry seen, the value seen, the new value and the new expiry.
local KEYS, ARGV, try, tonumber = KEYS, ARGV, redis.pcall, tonumber
local CREATE, REPLACE, RENEW, REMOVE, STRING, ANYTHING = string.byte('creds*', 1, 6)
local writes_strings = ARGV[1] == 'string'

local function unpack_fields(packed)
  local items, at = {}, 1
  while at <= #packed do
    local colon = string.find(packed, ':', at, true)
    at = colon + 1 + tonumber(string.sub(packed, at, colon - 1))
    items[#items + 1] = string.sub(packed, colon + 1, at - 1)
  end
  return items
end

local function holds(key, kind, value)
  if kind == STRING then return try('GET', key) == value end
  local items = unpack_fields(value)
  if try('HLEN', key) ~= #items / 2 then return false end
  for i = 1, #items, 2 do
    if call('HGET', key, items[i]) ~= items[i + 1] then return false end
  end
  return true
end

local function act(action, key, value, expiry)
  if action == RENEW then
    call('PEXPIREAT', key, expiry)
  elseif action == REMOVE then
    call('DEL', key)
  elseif writes_strings then
    call('SET', key, value, 'PXAT', expiry)
  else
    local items = unpack_fields(value)
    -- Redis checks maxmemory only at a script's first write, and never for DEL.
    if action == REPLACE then call('DEL', key) end
    for i = 1, #items, 1000 do call('HSET', key, unpack(items, i, math.min(i + 999, #items))) end
    call('PEXPIREAT', key, expiry)
  end
end

local letters, missed = { string.byte(ARGV[2], 1, -1) }, {}
for i = 1, #KEYS do
  local key, action, kind, at = KEYS[i], letters[2 * i - 1], letters[2 * i], 4 * i - 1
  local as_seen, done
  if action == CREATE then
    as_seen = call('EXISTS', key) == 0
  elseif kind == ANYTHING then
    as_seen = true
  elseif expiry_of(key) ~= tonumber(ARGV[at]) then
    as_seen = false
  elseif action == REPLACE and kind == STRING and writes_strings then
    -- With the expiry as seen the value nearly always is too, so it is cheaper to undo a write than to read first.
    local held = try('SET', key, ARGV[at + 2], 'PXAT', ARGV[at + 3], 'GET')
    as_seen, done = held == ARGV[at + 1], true
    if not as_seen and type(held) == 'string' then
      call('SET', key, held, 'PXAT', ARGV[at])
    elseif not as_seen and held and not string.find(held.err, 'WRONGTYPE', 1, true) then
      return held
    end
  else
    as_seen = holds(key, kind, ARGV[at + 1])
  end
  if not as_seen then
    missed[#missed + 1] = i - 1
  elseif not done then
    act(action, key, ARGV[at + 2], ARGV[at + 3])
  end
end
return missed
