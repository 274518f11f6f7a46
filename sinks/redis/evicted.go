package redis

import (
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"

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
	// On a full master the buffers for a count push out more keys, which takes another count.
	const mostCounts = 3
	var evicted int64
	for range mostCounts {
		present, err := c.masters(ctx)
		if err != nil {
			return pipeline.Gone{}, err
		}
		before, found := evicted, len(gone.Ranks)
		if evicted = c.attempt.evictions(present); evicted <= before {
			break
		}
		if gone.Ranks, err = c.goneWithRoomToSpare(ctx, loaded, present); err != nil {
			return pipeline.Gone{}, err
		}
		if len(gone.Ranks) == found {
			break
		}
	}
	if len(gone.Ranks) == 0 {
		return gone, nil
	}
	// A flush is not to be taken for eviction.
	present, err := c.attempt.confirm(ctx)
	if err != nil {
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

// goneWithRoomToSpare holds room for the markers while it counts, so that setting them pushes out no key that it has counted.
func (c *Cache) goneWithRoomToSpare(ctx context.Context, loaded pipeline.Stream[pipeline.Write], masters []*master) ([]int64, error) {
	// A marker is small, but Redis allocates some 25 KB of statistics for each command at its first use.
	const markerRoom = 64 << 10
	var hold, free []redis.Cmder
	for _, m := range masters {
		key := c.key("room", m.home)
		hold = append(hold, redis.NewStatusCmd(ctx, "set", key, make([]byte, markerRoom), "ex", 3600))
		free = append(free, redis.NewIntCmd(ctx, "del", key))
	}
	if err := c.send(ctx, hold...); err != nil {
		return nil, err
	}
	ranks, err := c.gone(ctx, loaded, masters[0])
	if err != nil {
		return nil, err
	}
	c.deletes.Add(int64(len(free)))
	return ranks, c.send(ctx, free...)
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
