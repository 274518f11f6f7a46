package redis

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"preheat/pipeline"
)

// A rebuilding collects the values in Redis that have the very bytes and expiry that an earlier snapshot gives them.
type rebuilding struct {
	*loading
	tables []*table
	// segments are those of the last table.
	segments map[class]*segment
	found    int
}

// rebuildRecord adds to the record what the earlier snapshots can tell. A lane that calls it meanwhile waits.
func (l *loading) rebuildRecord(ctx context.Context) error {
	l.rebuildOnce.Do(func() {
		r := &rebuilding{loading: l}
		l.rebuildErr = r.readEarlier(ctx)
		l.record.tables.Store(new(slices.Concat(*l.record.tables.Load(), r.tables)))
		l.rebuilt.Store(true)
		if l.rebuildErr == nil {
			l.rebuildErr = r.tell(ctx)
		}
	})
	return l.rebuildErr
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
func (r *rebuilding) tell(ctx context.Context) error {
	last, err := r.newestMarker(ctx, r.attempt.masters)
	if r.found > 0 || r.record.damaged || last != nil && !last.Unloaded {
		r.options.Log.Warn("the record of earlier loads was lost, most likely to eviction; values that the snapshots kept do not explain are left alone",
			"recognised", r.found)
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
	for i, h := range found {
		w := &writes[i]
		if !w.UnpinnedAt.IsZero() && r.drift().allows(w.UnpinnedAt.UnixMilli(), h.expiry) {
			w = &pipeline.Write{Key: w.Key, Value: w.Value, ExpiresAt: w.UnpinnedAt}
		}
		it := newItem(w)
		if h.has(r.options.ValueType, w.Value) && r.drift().allows(it.expiry, h.expiry) && owner(r.record.claims(nil, it.hash), &h) == nil {
			if err := r.add(it.entry(generation)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *rebuilding) add(c class, e entry) error {
	if last := len(r.tables) - 1; last < 0 || r.tables[last].vacancies == 0 || len(r.segments) == maxSegments {
		t, err := newTable(max(int(r.Keys), r.found/2, batchKeys), r.drift())
		if err != nil {
			return err
		}
		r.tables, r.segments = append(r.tables, t), map[class]*segment{}
	}
	t := r.tables[len(r.tables)-1]
	if r.segments[c] == nil {
		r.segments[c] = &segment{class: c}
		t.addSegment(r.segments[c])
	}
	e.pin.key = strings.Clone(e.pin.key)
	t.add(r.segments[c], &e)
	r.found++
	return nil
}
