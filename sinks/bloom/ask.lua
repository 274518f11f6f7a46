-- Asks whether a key may be valid. Returns 1 for "maybe" and 0 for "certainly not".
-- KEYS: the filter, the additions. ARGV: the parts of the key.
local header = redis.call('GETRANGE', KEYS[1], 0, 63)
local complete_at, bits, hashes, kinds = header:match('^bloom1 (%d+) (%d+) (%d+) (%a+)')
if not kinds then return 1 end
if #ARGV ~= #kinds then return redis.error_reply('ERR the Bloom filter has keys of ' .. #kinds .. ' parts') end

local parts = {}
for i, part in ipairs(ARGV) do
  -- MySQL finds integers in texts such as '1e3' and '12abc'.
  if kinds:sub(i, i) == 'i' and not (part:find('^%d+$') or part:find('^%-[1-9]%d*$')) then return 1 end
  parts[i] = (part:match('^.*[^ ]') or ''):match('^0*(.*)')
end
local digest = redis.sha1hex(table.concat(parts, '\0')):sub(1, 24)

local position, step = tonumber('0x' .. digest:sub(1, 12)), tonumber('0x' .. digest:sub(13))
for i = 1, tonumber(hashes) do
  if redis.call('GETBIT', KEYS[1], 512 + math.fmod(position, bits)) == 0 then
    if redis.call('ZSCORE', KEYS[2], digest) then return 1 end
    -- "No" holds only if this very master has recorded every addition since the scan. A replica may lag.
    local master = redis.call('INFO', 'replication'):match('role:master.*master_replid:(%x+)')
    local since = master and redis.call('ZSCORE', KEYS[2], 'since:' .. master)
    return since and tonumber(since) <= tonumber(complete_at) and 0 or 1
  end
  position, step = position + step, step + i
end
return 1
