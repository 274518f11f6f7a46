package redis

import (
	"context"
	"fmt"
	"slices"

	"preheat/pipeline"
)

// A rebuilding collects the values in Redis that have the very bytes and expiry that an earlier snapshot gives them.
type rebuilding struct {
	*loading
	found map[class][]*block
}

// rebuildRecord adds to the record what the earlier snapshots can tell. A lane that calls it meanwhile waits.
func (l *loading) rebuildRecord(ctx context.Context) error {
	l.rebuildOnce.Do(func() { l.rebuildErr = (&rebuilding{loading: l, found: map[class][]*block{}}).perform(ctx) })
	return l.rebuildErr
}

func (r *rebuilding) perform(ctx context.Context) error {
	if err := r.readEarlier(ctx); err != nil {
		return err
	}
	var segments []*segment
	recognised := 0
	for c, blocks := range r.found {
		s := &segment{class: c}
		for _, b := range blocks {
			s.entries += b.entries
		}
		segments, recognised = append(segments, s), recognised+s.entries
	}
	t, err := newTable(segments[:min(len(segments), maxSegments)], r.drift(), func(s *segment, add func([]entry)) error {
		for _, b := range r.found[s.class] {
			add(appendEntries(nil, b.bytes, s.kind))
		}
		return nil
	})
	if err != nil {
		return err
	}
	r.record.tables.Store(new(append(slices.Clone(*r.record.tables.Load()), t)))
	r.rebuilt.Store(true)
	return r.tell(ctx, recognised)
}

func (r *rebuilding) readEarlier(ctx context.Context) error {
	if r.Earlier == nil {
		return nil
	}
	for generation, writes := range r.Earlier {
		for batch, err := range writes {
			if err != nil {
				r.options.Log.Warn("an earlier snapshot cannot be read to its end", "error", err)
				break
			}
			for chunk := range slices.Chunk(batch, batchKeys) {
				if err := r.recognise(ctx, generation.UnixMicro(), chunk); err != nil {
					return fmt.Errorf("rebuilding the record of earlier loads: %w", err)
				}
			}
		}
	}
	return nil
}

// tell stays silent where there was nothing to lose: before the first load, and after a flush or an unload.
func (r *rebuilding) tell(ctx context.Context, recognised int) error {
	last, err := r.newestMarker(ctx, r.attempt.masters)
	if recognised > 0 || r.record.damaged || last != nil && !last.Unloaded {
		r.options.Log.Warn("the record of earlier loads was lost, most likely to eviction; values that the snapshots kept do not explain are left alone",
			"recognised", recognised)
	}
	return err
}

func (r *rebuilding) recognise(ctx context.Context, generation int64, writes []pipeline.Write) error {
	writes = slices.DeleteFunc(writes, func(w pipeline.Write) bool {
		return w.Value == nil || w.ExpiresAt.UnixMilli() <= r.shards[0].now()
	})
	found, err := r.look(ctx, keysOfWrites(writes))
	if err != nil {
		return err
	}
	var n notes
	for i, h := range found {
		w := &writes[i]
		if !w.UnpinnedAt.IsZero() && r.drift().allows(w.UnpinnedAt.UnixMilli(), h.expiry) {
			w = &pipeline.Write{Key: w.Key, Value: w.Value, ExpiresAt: w.UnpinnedAt}
		}
		it := newItem(w)
		if h.has(r.options.ValueType, w.Value) && r.drift().allows(it.expiry, h.expiry) && owner(r.record.claims(nil, it.hash), &h) == nil {
			n.add(it.entry(generation))
		}
	}
	for _, b := range n {
		r.found[b.class] = append(r.found[b.class], b)
	}
	return nil
}
