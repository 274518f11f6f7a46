package redis

import (
	"context"
	"fmt"
	"slices"
	"strings"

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
	// Where the application keeps Redis evicting, two counts that agree have to do.
	const mostCounts = 3
	var evicted int64
	for count := range mostCounts {
		present, err := c.makeRoomForMarkers(ctx)
		if err != nil {
			return pipeline.Gone{}, err
		}
		before, found := evicted, len(gone.Ranks)
		if evicted = c.attempt.evictions(present); evicted <= before {
			break
		}
		if gone.Ranks, err = c.gone(ctx, loaded, present[0]); err != nil {
			return pipeline.Gone{}, err
		}
		if count > 0 && len(gone.Ranks) == found {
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

// markerRoom covers what the end of a run takes on a master, up to 140 KiB on Redis 8. A marker
// is small, but Redis allocates some 25 KB of statistics for each command at its first use.
const markerRoom = 192 << 10

// makeRoomForMarkers has full masters evict now what the markers would push out after the count, and returns the present masters.
func (c *Cache) makeRoomForMarkers(ctx context.Context) ([]*master, error) {
	// Redis evicts for only half a millisecond at a time.
	const mostTries = 8
	for try := 0; ; try++ {
		present, err := c.masters(ctx)
		var fillers []redis.Cmder
		for _, m := range present {
			if m.info.wouldEvictFor(markerRoom) {
				fillers = append(fillers, c.filler(ctx, m))
			}
		}
		if err != nil || len(fillers) == 0 || try == mostTries {
			return present, err
		}
		if err := c.send(ctx, fillers...); err != nil {
			return nil, err
		}
	}
}

// filler takes markerRoom only while it runs, and Redis makes room for a command first. A stored value could itself be evicted.
func (c *Cache) filler(ctx context.Context, m *master) redis.Cmder {
	// After an argument of 32 KiB or more, Redis keeps a buffer of that size.
	const keyBytes = 16 << 10
	key := c.key("room", m.home) + strings.Repeat(".", keyBytes)
	return redis.NewIntCmd(ctx, appendKeys([]any{"exists"}, slices.Repeat([]string{key}, markerRoom/keyBytes))...)
}

func (i info) wouldEvictFor(bytes int64) bool {
	limit := i.number("maxmemory")
	return limit > 0 && i["maxmemory_policy"] != "noeviction" && i.usedMemory()+bytes > limit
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
