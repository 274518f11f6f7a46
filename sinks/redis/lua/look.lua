-- Returns the type, the value and the expiry of each key.
local found = {}
for i, key in ipairs(KEYS) do
  local kind, value, expiry = call('TYPE', key).ok, '', -1
  if kind == 'string' then
    value = call('GET', key)
  elseif kind == 'hash' then
    value = call('HGETALL', key)
  end
  if kind ~= 'none' then expiry = expiry_of(key) end
  found[3 * i - 2], found[3 * i - 1], found[3 * i] = kind, value, expiry
end
return found
