package redis

import (
	"sync/atomic"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/semaphore"

	"preheat/internal/config"
)

// A link reads and changes keys, and knows nothing of loads.
type link struct {
	client redis.UniversalClient
	// cluster is nil unless client is one.
	cluster  *redis.ClusterClient
	settings config.Redis
	options  Options
	// turns is nil for a link whose sends do not wait for each other.
	turns *semaphore.Weighted
	*counters
}

// counters are shared by all links of a cache.
type counters struct {
	// keysPerRead follows the size of the values read.
	keysPerRead atomic.Int64
	// deletes counts the masters' DEL and UNLINK commands that came before the attempt, or are its own.
	deletes atomic.Int64
}

// takingTurns returns a link with only two sends on the wire at once. That keeps a master
// busy, and it serves each of them once for every time that it serves the application.
func (l *link) takingTurns() *link {
	limited := *l
	limited.turns = semaphore.NewWeighted(2)
	return &limited
}

// keysPerCommand bounds the time for which one script or MGET holds the server. In a cluster, keys cannot share a command.
func (l *link) keysPerCommand() int {
	if l.cluster != nil {
		return 1
	}
	return 64
}
