package redis

import (
	"context"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

// finishingRoom covers what the count of evicted keys and the marker take on a master.
// Most of that is buffers, and some 25 KB of statistics for each command at its first use.
const finishingRoom = 256 << 10

// makeRoomToFinish has full masters evict now what they would otherwise evict after it has been counted. It returns the present masters.
func (c *Cache) makeRoomToFinish(ctx context.Context) ([]*master, error) {
	// Redis evicts for only half a millisecond at a time.
	const mostTries = 8
	for try := 0; ; try++ {
		// If a pulse has been evicted, its witnesses are read, which takes memory too.
		if _, err := c.attempt.confirm(ctx); err != nil {
			return nil, err
		}
		present, err := c.masters(ctx)
		if err != nil {
			return nil, err
		}
		var fillers []redis.Cmder
		for _, m := range present {
			if m.info.wouldEvictFor(finishingRoom) {
				fillers = append(fillers, c.filler(ctx, m))
			}
		}
		if len(fillers) == 0 || try == mostTries {
			return present, nil
		}
		if err := c.send(ctx, fillers...); err != nil {
			return nil, err
		}
	}
}

// filler takes finishingRoom only while it runs, and Redis makes room for a command first. A stored value could itself be evicted.
func (c *Cache) filler(ctx context.Context, m *master) redis.Cmder {
	// After an argument of 32 KiB or more, Redis keeps a buffer of that size.
	const keyBytes = 16 << 10
	key := c.key("room", m.home) + strings.Repeat(".", keyBytes)
	return redis.NewIntCmd(ctx, appendKeys([]any{"exists"}, slices.Repeat([]string{key}, finishingRoom/keyBytes))...)
}

func (i info) wouldEvictFor(bytes int64) bool {
	limit := i.number("maxmemory")
	return limit > 0 && i["maxmemory_policy"] != "noeviction" && i.usedMemory()+bytes > limit
}
