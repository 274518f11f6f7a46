package testserver

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/redis/go-redis/v9"
)

// SentinelMaster is the name under which a RedisSentinels watches its master.
const SentinelMaster = "mymaster"

// A RedisSentinels is a master, its replica, and one Sentinel that fails over after 3 s of silence.
type RedisSentinels struct {
	// Nodes holds the first master and then its replica.
	Nodes    []*Redis
	Sentinel *Redis
}

// StartRedisSentinels returns once a failover is possible. The settings go to the master and the replica.
func StartRedisSentinels(t testing.TB, args ...string) *RedisSentinels {
	t.Helper()
	master := StartRedis(t, args...)
	set := &RedisSentinels{Nodes: []*Redis{master, master.StartReplica(t, args...)}}
	path := filepath.Join(ShortTempDir(t), "sentinel.conf")
	settings := fmt.Sprintf("sentinel monitor %[1]s 127.0.0.1 %[2]d 1\nsentinel down-after-milliseconds %[1]s 3000\n"+
		"sentinel failover-timeout %[1]s 10000\n", SentinelMaster, master.Port)
	if err := os.WriteFile(path, []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	set.Sentinel = startRedisOn(t, FreePort(t), []string{path, "--sentinel"}, nil)
	awaitRedis(t, "the Sentinel to find the replica", func() bool {
		replicas := redis.NewMapStringStringSliceCmd(t.Context(), "sentinel", "replicas", SentinelMaster)
		_ = set.Sentinel.Client.Process(t.Context(), replicas)
		return len(replicas.Val()) == 1 && replicas.Val()[0]["master-link-status"] == "ok"
	})
	return set
}

// URL reaches the master through the Sentinel.
func (s *RedisSentinels) URL() string { return s.Sentinel.URL() + "?master_name=" + SentinelMaster }

// Master is the node that the Sentinel names just now.
func (s *RedisSentinels) Master(t testing.TB) *Redis {
	t.Helper()
	addr, err := s.Sentinel.Client.Do(t.Context(), "sentinel", "get-master-addr-by-name", SentinelMaster).StringSlice()
	if err != nil {
		t.Fatal(err)
	}
	if net.JoinHostPort(addr[0], addr[1]) == s.Nodes[0].Addr {
		return s.Nodes[0]
	}
	return s.Nodes[1]
}

// Failover promotes the replica and waits until the Sentinel names it. A live old master goes on
// accepting writes for some seconds, and loses them.
func (s *RedisSentinels) Failover(t testing.TB) {
	t.Helper()
	old := s.Master(t)
	awaitRedis(t, "a failover", func() bool {
		if s.Master(t) != old {
			return true
		}
		// It is refused while one is in progress, or the replica is not ready.
		_ = s.Sentinel.Client.Do(t.Context(), "sentinel", "failover", SentinelMaster).Err()
		return false
	})
}
