package redis

import (
	"context"
	"fmt"

	"preheat/pipeline"
)

// Evicted implements pipeline.Cache.
func (c *Cache) Evicted(ctx context.Context, loaded pipeline.Stream[pipeline.Write]) (gone pipeline.Gone, err error) {
	if c.attempt == nil || c.options.DryRun {
		return gone, nil
	}
	if gone, err = c.findEvicted(ctx, loaded); err != nil {
		c.attempt = nil
	}
	return gone, err
}

func (c *Cache) findEvicted(ctx context.Context, loaded pipeline.Stream[pipeline.Write]) (gone pipeline.Gone, _ error) {
	present, err := c.makeRoomToFinish(ctx)
	if err != nil {
		return gone, err
	}
	evicted := c.attempt.evictions(present)
	if evicted <= 0 {
		return gone, nil
	}
	if gone.Ranks, err = c.gone(ctx, loaded, present[0]); len(gone.Ranks) == 0 {
		return gone, err
	}
	// A flush is not to be taken for eviction.
	if present, err = c.attempt.confirm(ctx); err != nil {
		return pipeline.Gone{}, err
	}
	gone.Deletes = -c.deletes.Load()
	for _, m := range present {
		deletes, err := c.deletesOn(ctx, m)
		if err != nil {
			return pipeline.Gone{}, err
		}
		gone.Deletes += deletes
	}
	c.options.Log.Warn("Redis evicted keys during the load, and some of those just loaded are gone", "evicted", evicted, "gone", len(gone.Ranks))
	return gone, nil
}

// deletesOn counts the DEL and UNLINK commands that a master has run, as far as it tells.
func (c *Cache) deletesOn(ctx context.Context, m *master) (deletes int64, err error) {
	commands, err := c.info(ctx, m, "commandstats")
	for _, name := range []string{"cmdstat_del", "cmdstat_unlink"} {
		var calls int64
		_, _ = fmt.Sscanf(commands[name], "calls=%d", &calls)
		deletes += calls
	}
	return deletes, err
}

func (c *Cache) gone(ctx context.Context, loaded pipeline.Stream[pipeline.Write], clock *master) (ranks []int64, err error) {
	for writes, err := range loaded {
		if err != nil {
			return nil, err
		}
		there, err := c.exist(ctx, keysOfWrites(writes))
		if err != nil {
			return nil, err
		}
		for i := range writes {
			if !there[i] && writes[i].ExpiresAt.UnixMilli() > clock.now() {
				ranks = append(ranks, writes[i].Rank)
			}
		}
	}
	return ranks, nil
}

// evictions counts the keys that the masters have evicted since they joined the attempt.
func (a *attempt) evictions(present []*master) (evicted int64) {
	for _, then := range a.masters {
		if now := find(present, then.identity()); now != nil {
			evicted += evictedBetween(then, now)
		}
	}
	return evicted
}

func keysOfWrites(writes []pipeline.Write) []string {
	keys := make([]string, len(writes))
	for i := range writes {
		keys[i] = writes[i].Key
	}
	return keys
}
