local call = redis.call

-- outlive makes a key last for at least this many milliseconds.
local function outlive(key, life)
  if call('PTTL', key) < tonumber(life) then call('PEXPIRE', key, life) end
end

-- beat counts one step of a load in its pulse key. Redis checks maxmemory only at a script's first write, and
-- never for PEXPIRE, so a script that begins with a beat can keep its few bytes of accounts on a full server.
local function beat(pulse)
  local day = 86400000
  call('PEXPIRE', pulse, day)
  local count = call('INCR', pulse)
  call('PEXPIRE', pulse, day)
  return count
end
