-- Says in an index whether the record is sound. An index that was evicted during the load has no
-- 'newest', and stays in doubt. KEYS: pulse, index. ARGV: 1 or 0.
beat(KEYS[1])
if call('HGET', KEYS[2], 'newest') then call('HSET', KEYS[2], 'sound', ARGV[1]) end
return 1
