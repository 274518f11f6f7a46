-- Announces a load. Returns the pulse's count and the newest generation announced so far.
-- KEYS: pulse, index. ARGV: the generation, the index's least life, then every master's home.
local count = beat(KEYS[1])
local newest = call('HGET', KEYS[2], 'newest')
if not newest or tonumber(newest) < tonumber(ARGV[1]) then newest = ARGV[1] end
-- A user who may not do these must fail here, and not between a key and its expiry.
call('PTTL', KEYS[1])
call('PEXPIREAT', KEYS[1], call('TIME')[1] + 86400 .. '000')
call('HSET', KEYS[2], 'newest', newest)
for i = 3, #ARGV do call('HSET', KEYS[2], 'home:' .. ARGV[i], 1) end
outlive(KEYS[2], ARGV[2])
return { count, tonumber(newest) }
