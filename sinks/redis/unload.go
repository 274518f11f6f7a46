package redis

import (
	"context"
	"slices"

	"preheat/pipeline"
)

// An unloading is one call of Unload.
type unloading struct {
	*Cache
	record        *record
	removed, left int64
}

// Unload deletes those of keys, and of the pinned keys, that still hold what any load wrote; left counts the others
// that exist. It then deletes the marker and the record, so that an older snapshot can be loaded. Give each key once.
func (c *Cache) Unload(ctx context.Context, keys pipeline.Stream[string]) (removed, left int64, err error) {
	c.attempt = nil
	masters, err := c.masters(ctx)
	if err != nil {
		return 0, 0, err
	}
	u := &unloading{Cache: c}
	if u.record, err = c.readRecord(ctx, masters, nil); err != nil {
		return 0, 0, err
	}
	defer u.record.close()
	err = u.perform(ctx, keys)
	return u.removed, u.left, err
}

func (u *unloading) perform(ctx context.Context, keys pipeline.Stream[string]) error {
	for batch, err := range keys {
		if err == nil {
			err = u.remove(ctx, batch)
		}
		if err != nil {
			return err
		}
	}
	// Once the record is gone, nothing else would unpin them.
	var pinned []string
	for _, c := range u.record.pins() {
		if c.flags() == 0 {
			pinned = append(pinned, c.entry().pin.key)
		}
	}
	slices.Sort(pinned)
	if err := u.remove(ctx, slices.Compact(pinned)); err != nil {
		return err
	}
	if u.record.doubtful && u.left > 0 {
		u.options.Log.Warn("the record of earlier loads is missing or incomplete, so some of the values left may be warmer's own", "left", u.left)
	}
	if u.options.DryRun {
		return nil
	}
	var bookkeeping []string
	for _, h := range u.record.homes {
		bookkeeping = append(bookkeeping, u.markerKey(h), u.indexKey(h))
	}
	for _, s := range u.record.stored {
		bookkeeping = append(bookkeeping, u.segmentKey(s.home, s.name))
	}
	return u.unlink(ctx, bookkeeping)
}

func (u *unloading) remove(ctx context.Context, keys []string) error {
	for batch := range slices.Chunk(slices.DeleteFunc(keys, func(key string) bool { return key == "" }), batchKeys) {
		found, err := u.look(ctx, batch)
		if err != nil {
			return err
		}
		var changes []*change
		for i, h := range found {
			claims := u.record.claims(nil, hashKey(batch[i]))
			for _, c := range claims {
				c.flag(visited)
			}
			if owner(claims, h) != nil {
				changes = append(changes, &change{Write: pipeline.Write{Key: batch[i]}, action: remove, seen: h})
			} else if h.exists() {
				u.left++
			}
		}
		if err := u.delete(ctx, changes); err != nil {
			return err
		}
	}
	return nil
}

func (u *unloading) delete(ctx context.Context, changes []*change) error {
	if !u.options.DryRun {
		if err := u.swap(ctx, changes); err != nil {
			return err
		}
	}
	var changed []string
	for _, ch := range changes {
		if ch.result != applied {
			changed = append(changed, ch.Key)
		}
	}
	// A key may have been missed because the same command, whose reply was lost, had already deleted it.
	found, err := u.look(ctx, changed)
	u.removed += int64(len(changes))
	for _, h := range found {
		if h.exists() {
			u.removed, u.left = u.removed-1, u.left+1
		}
	}
	return err
}
