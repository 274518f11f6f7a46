-- Appends entries to segments of the record. Returns the pulse's count, or 0 if a newer load has begun.
-- KEYS: pulse, index, segments. ARGV: the newest generation known, the index's least life, then for each
-- segment its name, the entries, their number and the segment's expiry.
if #KEYS > 2 and tonumber(call('HGET', KEYS[2], 'newest') or 0) > tonumber(ARGV[1]) then return 0 end
for i = 3, #KEYS do
  local at = 4 * i - 9
  call('RPUSH', KEYS[i], ARGV[at + 1])
  call('PEXPIREAT', KEYS[i], ARGV[at + 3])
  call('HINCRBY', KEYS[2], ARGV[at], ARGV[at + 2])
  outlive(KEYS[2], ARGV[2])
end
return beat(KEYS[1])
