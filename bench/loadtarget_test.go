package bench

import (
	"context"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"preheat/internal/testserver"
)

// A loadTarget is a standalone Redis, or a cluster.
type loadTarget struct {
	masters []*testserver.Redis
	client  redis.UniversalClient
}

func startLoadTarget(b *testing.B, masters int) *loadTarget {
	if masters == 1 {
		server := testserver.StartRedis(b)
		return &loadTarget{masters: []*testserver.Redis{server}, client: server.Client}
	}
	cluster := testserver.StartRedisCluster(b, masters, false)
	return &loadTarget{masters: cluster.Masters, client: cluster.Client}
}

// masterOf gives the place of a key's master in masters.
func (t *loadTarget) masterOf(b *testing.B, key string) int {
	cluster, isCluster := t.client.(*redis.ClusterClient)
	if !isCluster {
		return 0
	}
	node, err := cluster.MasterForKey(b.Context(), key)
	mustLoad(b, err)
	return slices.IndexFunc(t.masters, func(master *testserver.Redis) bool { return master.Addr == node.Options().Addr })
}

// empty restarts a standalone server, which is quicker than FLUSHALL and gives each contender fresh memory.
func (t *loadTarget) empty(b *testing.B) {
	if len(t.masters) == 1 {
		t.masters[0].Restart(b)
		return
	}
	for _, master := range t.masters {
		master.Do(b, "flushall")
		master.Do(b, "memory", "purge")
	}
}

// pipe sends each master its file of commands, all at once.
func (t *loadTarget) pipe(b *testing.B, paths []string) (peak int64) {
	var group errgroup.Group
	for i, path := range paths {
		commands, err := os.Open(path)
		mustLoad(b, err)
		defer commands.Close()
		command := exec.Command(testserver.Program(b, "redis", "redis-cli"), "-h", "127.0.0.1", "-p", strconv.Itoa(t.masters[i].Port), "--pipe")
		command.Stdin = commands
		group.Go(command.Run)
	}
	mustLoad(b, group.Wait())
	return 0
}

// A loadReader is the application, asking after a key every millisecond while a load runs.
type loadReader struct {
	job       *loadJob
	latencies []time.Duration
}

func (r *loadReader) start(b *testing.B) (stop func()) {
	ctx, cancel := context.WithCancel(b.Context())
	var reader sync.WaitGroup
	reader.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
			key := r.job.key(rand.IntN(r.job.keys))
			start := time.Now()
			// EXISTS waits for the server as GET would, whatever the value's type and size.
			if err := r.job.client.Exists(b.Context(), key).Err(); err != nil {
				b.Error(err)
				return
			}
			r.latencies = append(r.latencies, time.Since(start))
		}
	})
	return func() {
		cancel()
		reader.Wait()
	}
}

// p99 is in milliseconds.
func (r *loadReader) p99() float64 {
	slices.Sort(r.latencies)
	return r.latencies[len(r.latencies)*99/100].Seconds() * 1000
}
