package redis

import (
	"context"
	"errors"
	"time"
)

// indexLife is the least time for which an index outlasts a change to it, and the segments that it names.
const indexLife = time.Hour

var errOvertaken = errors.New("another warmer has begun to load newer rows, so this load has stopped")

// announce tells a master of the load, which stops any load of an older generation at its next batch.
func (l *loading) announce(ctx context.Context, s *shard, masters []*master) error {
	if l.options.DryRun {
		return nil
	}
	args := []any{s.pulse.key, l.indexKey(s.home), l.generation, indexLife.Milliseconds()}
	for _, m := range masters {
		args = append(args, int(m.home))
	}
	before := s.pulse.count.Load()
	reply, err := l.run(ctx, beginScript, 2, args...).Int64Slice()
	if err != nil {
		return err
	}
	s.newest = reply[1]
	return l.attempt.feel(ctx, s.pulse, before, reply[0])
}

// note adds entries to the record on one master. An OOM reply is returned as it is.
func (l *loading) note(ctx context.Context, s *shard, n notes) error {
	if len(n) == 0 {
		return nil
	}
	keys := []any{s.pulse.key, l.indexKey(s.home)}
	var blocks []any
	var life int64
	for _, b := range n {
		name := b.segmentName(l.id)
		keys, blocks = append(keys, l.segmentKey(s.home, name)), append(blocks, name, b.bytes, b.entries, b.until)
		life = max(life, b.until-s.now())
	}
	before := s.pulse.count.Load()
	count, err := l.run(ctx, noteScript, len(keys), append(append(keys, s.newest, life+indexLife.Milliseconds()), blocks...)...).Int64()
	switch {
	case err != nil:
		return err
	case count == 0:
		return errOvertaken
	}
	return l.attempt.feel(ctx, s.pulse, before, count)
}
