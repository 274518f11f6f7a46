package redis

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"preheat/pipeline"
)

// An unloading is one call of Unload. It flags a claim as visited once it has found the value that the claim is to.
type unloading struct {
	*Cache
	record  *record
	removed atomic.Int64

	mu sync.Mutex
	// left holds the hashes of the keys that exist and stay.
	left map[uint64]bool
}

// Unload deletes those of keys, and of the pinned keys, that still hold what any load wrote; left counts the others
// that exist. It then deletes the marker and the record, so that an older snapshot can be loaded. Keys may repeat.
func (c *Cache) Unload(ctx context.Context, keys pipeline.Stream[string]) (removed, left int64, err error) {
	c.attempt = nil
	masters, err := c.masters(ctx)
	if err != nil {
		return 0, 0, err
	}
	u := &unloading{Cache: c, left: map[uint64]bool{}}
	if u.record, err = c.readRecord(ctx, masters, nil); err != nil {
		return 0, 0, err
	}
	defer u.record.close()
	err = u.perform(ctx, keys)
	return u.removed.Load(), int64(len(u.left)), err
}

func (u *unloading) perform(ctx context.Context, keys pipeline.Stream[string]) error {
	// Once the record is gone, nothing else would unpin them.
	var pinned []string
	for _, c := range u.record.pins() {
		pinned = append(pinned, c.entry().pin.key)
	}
	if err := u.removeAll(ctx, keys); err != nil {
		return err
	}
	if err := u.removeAll(ctx, pipeline.StreamOf(pinned...)); err != nil {
		return err
	}
	if u.record.doubtful && len(u.left) > 0 {
		u.options.Log.Warn("the record of earlier loads is missing or incomplete, so some of the values left may be warmer's own", "left", len(u.left))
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

func (u *unloading) removeAll(ctx context.Context, keys pipeline.Stream[string]) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2)
	for some, err := range keys {
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return cmp.Or(group.Wait(), err)
		}
		for batch := range slices.Chunk(some, batchKeys) {
			group.Go(func() error { return u.remove(ctx, batch) })
		}
	}
	return group.Wait()
}

func (u *unloading) remove(ctx context.Context, keys []string) error {
	var claims []claim
	keys = slices.DeleteFunc(keys, func(key string) bool {
		claims = u.record.claims(claims[:0], hashKey(key))
		return key == "" || len(claims) > 0 && !slices.ContainsFunc(claims, func(c claim) bool { return c.flags() == 0 })
	})
	for len(keys) > 0 {
		// The values found are held in memory and sent back, so they are taken a read at a time.
		n := min(len(keys), u.readLength())
		if err := u.removeOurs(ctx, keys[:n]); err != nil {
			return err
		}
		keys = keys[n:]
	}
	return nil
}

func (u *unloading) removeOurs(ctx context.Context, keys []string) error {
	found, err := u.look(ctx, keys)
	if err != nil {
		return err
	}
	var changes []*change
	var claims []claim
	for i, key := range keys {
		claims = u.record.claims(claims[:0], hashKey(key))
		switch c := owner(claims, &found[i]); {
		case c == nil && found[i].exists():
			u.leave(key)
		case c != nil && c.flag(visited):
			changes = append(changes, &change{Write: &pipeline.Write{Key: key}, action: remove, seen: found[i]})
		}
	}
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
	there, err := u.exist(ctx, changed)
	u.removed.Add(int64(len(changes)))
	for i, exists := range there {
		if exists {
			u.removed.Add(-1)
			u.leave(changed[i])
		}
	}
	return err
}

func (u *unloading) leave(key string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.left[xxh3.HashString(key)] = true
}
