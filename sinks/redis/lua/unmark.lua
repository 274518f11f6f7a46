-- Takes a marker back. KEYS: marker. ARGV: what was set.
if call('GET', KEYS[1]) == ARGV[1] then call('DEL', KEYS[1]) end
return 1
