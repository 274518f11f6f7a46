// Package readthrough is the application's half of a warmed cache, short enough to copy.
package readthrough

import (
	"context"
	"crypto/rand"
	"errors"
	mathrand "math/rand/v2"
	"time"

	"github.com/redis/go-redis/v9"
)

// ErrNotFound is what Load and Get return for a term without rows.
var ErrNotFound = errors.New("not found")

// A Cache reads through Redis. Prefix, the values, Marker and the lives must match the preheat job's `cache` section.
type Cache struct {
	Redis  redis.UniversalClient
	Prefix string
	// Load asks the database.
	Load func(ctx context.Context, term string) (string, error)
	// Marker is cached for EmptyTTL when there are no rows.
	Marker        string
	TTL, EmptyTTL time.Duration
	// Ask is preheat's ask.lua and FilterKeys are its keys. Leave both out for a job without a Bloom filter.
	Ask        *redis.Script
	FilterKeys []string
}

// rebuildLimit bounds a rebuild, and so how long others wait for a rebuilder that has died.
const rebuildLimit = 5 * time.Second

var unlock = redis.NewScript(`if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end return 0`)

// Get returns the term's value. Of all callers that miss one key at a time, in any process, one asks the database.
func (c *Cache) Get(ctx context.Context, term string) (string, error) {
	if c.Ask != nil {
		// A filter that cannot be asked counts as "maybe".
		if maybe, err := c.Ask.Run(ctx, c.Redis, c.FilterKeys, term).Int(); err == nil && maybe == 0 {
			return "", ErrNotFound
		}
	}
	value, err := c.Redis.Get(ctx, c.Prefix+term).Result()
	for errors.Is(err, redis.Nil) {
		value, err = c.rebuildOrWait(ctx, term)
	}
	if err == nil && value == c.Marker {
		return "", ErrNotFound
	}
	return value, err
}

// rebuildOrWait returns redis.Nil while another is rebuilding.
func (c *Cache) rebuildOrWait(ctx context.Context, term string) (string, error) {
	key := c.Prefix + term
	lock, token := "rebuilding:"+key, rand.Text()
	mine, err := c.Redis.SetNX(ctx, lock, token, rebuildLimit).Result()
	if err != nil {
		return "", err
	}
	if !mine {
		time.Sleep(10 * time.Millisecond)
		return c.Redis.Get(ctx, key).Result()
	}
	defer unlock.Run(context.WithoutCancel(ctx), c.Redis, []string{lock}, token)
	// Another may have finished between the miss and the lock.
	if value, err := c.Redis.Get(ctx, key).Result(); !errors.Is(err, redis.Nil) {
		return value, err
	}
	ctx, cancel := context.WithTimeout(ctx, rebuildLimit)
	defer cancel()
	life := c.TTL
	value, err := c.Load(ctx, term)
	if errors.Is(err, ErrNotFound) {
		value, life = c.Marker, c.EmptyTTL
	} else if err != nil {
		return "", err // A failure is never cached.
	}
	// Jitter keeps keys that were filled together from expiring together.
	return value, c.Redis.SetNX(ctx, key, value, life+mathrand.N(life/10+1)).Err()
}
