-- Sets the done marker unless it is of a later window. An index lasts as long, so that its absence shows a loss.
-- KEYS: pulse, index, marker. ARGV: the marker, its window (0 for none) and its life.
beat(KEYS[1])
local window = tonumber(ARGV[2])
local held = tonumber(string.match(call('GET', KEYS[3]) or '', '^{"window_ms":(%d+)') or 0)
if window == 0 or held <= window then
  call('SET', KEYS[3], ARGV[1], 'PX', ARGV[3])
  outlive(KEYS[2], ARGV[3])
end
return 1
