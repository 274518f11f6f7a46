// Package redis loads snapshots into a standalone, Sentinel or cluster Redis without overwriting the application's own writes.
//
// It tells its own values from the application's by a record, kept in Redis, of the bytes and the expiry that
// each load gave each key. A value is changed only by a script that finds both still as they were seen.
package redis

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"preheat/internal/config"
	"preheat/pipeline"
)

// Options are a job's settings from outside the `redis` section.
type Options struct {
	Job       string
	ValueType pipeline.ValueType
	// Overwrite is "ours" (or empty), "always" or "never".
	Overwrite string
	// DryRun takes every decision and writes nothing.
	DryRun bool
	pipeline.Observer
}

const (
	overwriteAlways = "always"
	overwriteNever  = "never"
)

// A Cache implements pipeline.Cache. Load, MarkDone and Unload must not overlap; the other methods may be called at any time.
type Cache struct {
	*link
	// attempt is what the next MarkDone vouches for, and nil before the first Load.
	attempt *attempt
}

var _ pipeline.Cache = (*Cache)(nil)

// New takes a client from redisconn.Open, which the caller closes.
func New(client redis.UniversalClient, settings config.Redis, options Options) *Cache {
	cluster, _ := client.(*redis.ClusterClient)
	return &Cache{link: &link{client: client, cluster: cluster, settings: settings, options: options, counters: &counters{}}}
}

// Now implements pipeline.Cache.
func (c *Cache) Now(ctx context.Context) (time.Time, error) {
	return ask(ctx, c.link, func(ctx context.Context) (time.Time, error) { return c.client.Time(ctx).Result() })
}

// Size implements pipeline.Cache.
func (c *Cache) Size(ctx context.Context) (size int64, err error) {
	masters, err := c.masters(ctx)
	for _, m := range masters {
		var keys int64
		_, _ = fmt.Sscanf(m.info["db"+strconv.Itoa(m.node.Options().DB)], "keys=%d", &keys)
		size += keys
	}
	return size, err
}
