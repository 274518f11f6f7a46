-- Changes each key that still holds what the caller saw, and returns the positions of those that do not.
-- ARGV: the action, and the number of items that each key has of three sorts: seen, new and dropped. Then for each
-- key the expiry seen, the new expiry, and those items. A string is one item, and a hash has two for each field.
-- The dropped items are names of fields. With no items seen, the key may hold anything.
local KEYS, ARGV, try = KEYS, ARGV, redis.pcall
local action, seen, new, dropped = ARGV[1], ARGV[2] + 0, ARGV[3] + 0, ARGV[4] + 0

local function holds(key, first)
  if seen == 1 then return try('GET', key) == ARGV[first] end
  local held = try('HGETALL', key)
  if #held ~= seen then return false end
  for i = 0, seen - 1, 2 do
    local name, value = ARGV[first + i], ARGV[first + i + 1]
    if (held[i + 1] ~= name or held[i + 2] ~= value) and call('HGET', key, name) ~= value then return false end
  end
  return true
end

-- spread passes items to a command in pieces that fit Lua's stack.
local function spread(command, key, first, count)
  for i = 0, count - 1, 1000 do
    call(command, key, unpack(ARGV, first + i, first + (count - i > 1000 and i + 1000 or count) - 1))
  end
end

local missed, stride = {}, 2 + seen + new + dropped
for i = 1, #KEYS do
  local key, at = KEYS[i], 5 + (i - 1) * stride
  local expiry, first_new = ARGV[at + 1], at + 2 + seen
  if action == 'create' and call('EXISTS', key) == 1 or seen > 0 and expiry_of('PEXPIRETIME', key) ~= ARGV[at] + 0 then
    missed[#missed + 1] = i - 1
  elseif seen == 1 and new == 1 then
    -- With the expiry as seen the value nearly always is too, so it is cheaper to undo a write than to read first.
    local held = try('SET', key, ARGV[first_new], 'PXAT', expiry, 'GET')
    if held ~= ARGV[at + 2] then
      missed[#missed + 1] = i - 1
      if type(held) == 'string' then
        call('SET', key, held, 'PXAT', ARGV[at])
      elseif held and not string.find(held.err, 'WRONGTYPE', 1, true) then
        return held
      end
    end
  elseif seen > 0 and not holds(key, at + 2) then
    missed[#missed + 1] = i - 1
  elseif action == 'remove' then
    call('UNLINK', key)
  elseif new == 1 then
    call('SET', key, ARGV[first_new], 'PXAT', expiry)
  else
    -- Redis checks maxmemory only at a script's first write, so a hash is never left half changed.
    if action == 'replace' and seen < 2 then call('UNLINK', key) end
    if new > 0 then spread('HSET', key, first_new, new) end
    if dropped > 0 then spread('HDEL', key, first_new + new, dropped) end
    call('PEXPIREAT', key, expiry)
  end
end
return missed
