-- Drops a segment of the record, unless another load has added to it.
-- KEYS: index, segment. ARGV: the segment's name and its number of entries.
if call('HGET', KEYS[1], ARGV[1]) == ARGV[2] then
  call('UNLINK', KEYS[2])
  call('HDEL', KEYS[1], ARGV[1])
end
return 1
