// Package redis loads snapshots into a standalone, Sentinel or cluster Redis without overwriting the application's own writes.
//
// It tells its own values from the application's by a record, kept in Redis, of the bytes and the expiry that
// each load gave each key. A value is changed only by a script that finds both still as they were seen.
package redis

import (
	"context"
	"sync/atomic"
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
	client redis.UniversalClient
	// cluster is nil unless client is one.
	cluster  *redis.ClusterClient
	settings config.Redis
	options  Options
	// attempt is what the next MarkDone vouches for, and nil before the first Load.
	attempt *attempt
	// keysPerRead follows the size of the values read.
	keysPerRead atomic.Int64
	// deletes counts the DEL and UNLINK commands that loads have run, to tell them from the application's.
	deletes atomic.Int64
}

var _ pipeline.Cache = (*Cache)(nil)

// New takes a client from redisconn.Open, which the caller closes.
func New(client redis.UniversalClient, settings config.Redis, options Options) *Cache {
	cluster, _ := client.(*redis.ClusterClient)
	return &Cache{client: client, cluster: cluster, settings: settings, options: options}
}

// Now implements pipeline.Cache.
func (c *Cache) Now(ctx context.Context) (time.Time, error) {
	var now time.Time
	if err := c.persist(ctx, func(ctx context.Context) (err error) {
		now, err = c.client.Time(ctx).Result()
		return err
	}); err != nil {
		return time.Time{}, err
	}
	return now, nil
}

// Size implements pipeline.Cache.
func (c *Cache) Size(ctx context.Context) (int64, error) {
	var size int64
	if err := c.persist(ctx, func(ctx context.Context) (err error) {
		if size, err = c.client.DBSize(ctx).Result(); isWithheld(err) {
			size, err = 0, nil
		}
		return err
	}); err != nil {
		return 0, err
	}
	return size, nil
}

// isWithheld reports whether an ACL or a hosting service has refused a command.
func isWithheld(err error) bool { return isReply(err) && !isPassing(err) && !redis.IsAuthError(err) }

// keysPerCommand bounds the time for which one script or MGET holds the server. In a cluster, keys cannot share a command.
func (c *Cache) keysPerCommand() int {
	if c.cluster != nil {
		return 1
	}
	return 64
}
