package redis

import (
	"context"
	"slices"
)

// tidyRecord drops the entries that the load has superseded, and stores those that it has rebuilt.
// What is left is about one entry for each key that may still hold a value of ours.
func (l *loading) tidyRecord(ctx context.Context, whole bool) error {
	if err := l.dropSegments(ctx, l.record.lapsed); err != nil {
		return err
	}
	sound := whole || !l.record.doubtful || l.rebuilt.Load()
	for _, t := range *l.record.tables.Load() {
		err := l.tidyTable(ctx, t)
		if isFull(err) {
			sound = sound && !l.rebuilt.Load()
		} else if err != nil {
			return err
		}
	}
	for _, s := range l.shards {
		if err := l.run(ctx, vouchScript, 2, s.pulse.key, l.indexKey(s.home), sound).Err(); err != nil {
			return err
		}
	}
	return nil
}

func (l *loading) tidyTable(ctx context.Context, t *table) error {
	survivors := make([]int, len(t.segments)+1)
	for c := range t.all {
		if !c.superseded() {
			survivors[c.number]++
		}
	}
	var spent, thinned []*segment
	copied := make([]bool, len(survivors))
	for _, s := range t.segments {
		switch left := survivors[s.number]; {
		case left == 0:
			spent = append(spent, s)
		// A superseded entry does no harm, so a few are not worth copying all the others.
		case s.name == "" || s.damaged || 4*left <= 3*s.entries:
			thinned, copied[s.number] = append(thinned, s), true
		}
	}
	if err := l.dropSegments(ctx, spent); err != nil || len(thinned) == 0 {
		return err
	}
	pending, counts := make([]notes, len(l.shards)), make([]int, len(l.shards))
	for c := range t.all {
		if !copied[c.number] || c.superseded() {
			continue
		}
		i := max(slices.IndexFunc(l.shards, func(s *shard) bool { return s.home == c.home }), 0)
		pending[i].add(c.class, c.entry())
		if counts[i]++; counts[i]%batchKeys == 0 {
			if err := l.note(ctx, l.shards[i], pending[i]); err != nil {
				return err
			}
			pending[i] = nil
		}
	}
	for i, s := range l.shards {
		if err := l.note(ctx, s, pending[i]); err != nil {
			return err
		}
	}
	return l.dropSegments(ctx, thinned)
}

func (c *Cache) dropSegments(ctx context.Context, segments []*segment) error {
	for _, s := range segments {
		if s.name == "" {
			continue
		}
		if err := c.run(ctx, dropScript, 2, c.indexKey(s.home), c.segmentKey(s.home, s.name), s.name, s.entries).Err(); err != nil {
			return err
		}
		c.deletes.Add(1)
	}
	return nil
}
