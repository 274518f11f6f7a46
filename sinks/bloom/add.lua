-- Announces a new valid key. Call it before the row is committed. Returns 1.
-- KEYS: the filter, the additions. ARGV: the parts of the key.
if #ARGV == 0 then return redis.error_reply('ERR give the key to add') end
local recorded = redis.call('ZCARD', KEYS[2])
-- Without a record the filter says "maybe", until a scan from after the start of the next one.
if recorded == 0 then return 1 end

local parts = {}
for i, part in ipairs(ARGV) do
  parts[i] = (part:match('^.*[^ ]') or ''):match('^0*(.*)')
end
local digest = redis.sha1hex(table.concat(parts, '\0')):sub(1, 24)

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
-- A record that is full, or that Redis has no memory for, must not pass for a complete one.
if recorded > 1000000 or type(redis.pcall('ZADD', KEYS[2], now, digest)) ~= 'number' then
  redis.call('UNLINK', KEYS[1], KEYS[2])
end
return 1
