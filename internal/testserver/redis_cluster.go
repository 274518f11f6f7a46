package testserver

import (
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

// ClusterSlots is the number of slots in a Redis cluster.
const ClusterSlots = 16384

// A RedisCluster fails over by itself after 3 s of silence. At the start, the masters own equal ranges of slots, in order.
type RedisCluster struct {
	// Replicas is empty, or holds a replica for each master. Failover exchanges the two.
	Masters, Replicas []*Redis
	Client            *redis.ClusterClient
}

// StartRedisCluster starts masters, each with a replica if asked. The settings go to every node.
func StartRedisCluster(t testing.TB, masters int, withReplicas bool, args ...string) *RedisCluster {
	t.Helper()
	args = append([]string{"--cluster-enabled", "yes", "--cluster-node-timeout", "3000", "--cluster-allow-replica-migration", "no"}, args...)
	cluster := &RedisCluster{}
	for i := range masters {
		master := startRedisOn(t, FreePort(t), nil, args)
		master.Do(t, "cluster", "set-config-epoch", i+1)
		if err := master.Client.ClusterAddSlotsRange(t.Context(), i*ClusterSlots/masters, (i+1)*ClusterSlots/masters-1).Err(); err != nil {
			t.Fatal(err)
		}
		cluster.Masters = append(cluster.Masters, master)
		if withReplicas {
			cluster.Replicas = append(cluster.Replicas, startRedisOn(t, FreePort(t), nil, args))
		}
	}
	nodes := cluster.Nodes()
	for i, node := range nodes {
		for _, other := range nodes[:i] {
			node.Do(t, "cluster", "meet", "127.0.0.1", other.Port)
		}
	}
	for i, replica := range cluster.Replicas {
		master := cluster.Masters[i].clusterID(t)
		awaitRedis(t, "a replica to know its master", func() bool { return replica.Client.ClusterReplicate(t.Context(), master).Err() == nil })
	}
	for _, replica := range cluster.Replicas {
		replica.awaitSync(t)
	}
	for _, node := range nodes {
		awaitRedis(t, "the cluster to form", func() bool {
			known := node.Client.ClusterNodes(t.Context()).Val()
			return strings.Contains(node.Client.ClusterInfo(t.Context()).Val(), "cluster_state:ok") &&
				strings.Count(known, "master") == masters && strings.Count(known, "slave") == len(cluster.Replicas)
		})
	}
	options := &redis.ClusterOptions{}
	for _, node := range nodes {
		options.Addrs = append(options.Addrs, node.Addr)
	}
	cluster.Client = redis.NewClusterClient(options)
	t.Cleanup(func() { _ = cluster.Client.Close() })
	return cluster
}

// Nodes lists the masters and then the replicas.
func (c *RedisCluster) Nodes() []*Redis {
	return append(append([]*Redis{}, c.Masters...), c.Replicas...)
}

// URL names the first master.
func (c *RedisCluster) URL() string { return c.Masters[0].URL() }

func (r *Redis) clusterID(t testing.TB) string {
	t.Helper()
	return r.Do(t, "cluster", "myid").(string)
}

// Failover promotes a shard's replica at once, whether its master lives or not, and waits until the other masters agree.
func (c *RedisCluster) Failover(t testing.TB, shard int) {
	t.Helper()
	promoted := c.Replicas[shard]
	promoted.Do(t, "cluster", "failover", "takeover")
	c.Masters[shard], c.Replicas[shard] = promoted, c.Masters[shard]
	for _, master := range c.Masters {
		awaitRedis(t, "a failover", func() bool {
			for _, slots := range master.Client.ClusterSlots(t.Context()).Val() { //nolint:staticcheck // Redis 6.2 has no CLUSTER SHARDS
				if slots.Nodes[0].Addr == promoted.Addr {
					return true
				}
			}
			return false
		})
	}
}

// MoveSlots moves the slots from first to last, with their keys, between two shards as a resharding does.
func (c *RedisCluster) MoveSlots(t testing.TB, first, last, from, to int) {
	t.Helper()
	for slot := first; slot <= last; slot++ {
		c.BeginMove(t, slot, from, to)
		c.FinishMove(t, slot, from, to)
	}
}

// BeginMove leaves a slot migrating, so that its absent keys are answered with ASK.
func (c *RedisCluster) BeginMove(t testing.TB, slot, from, to int) {
	t.Helper()
	source, target := c.Masters[from], c.Masters[to]
	target.Do(t, "cluster", "setslot", slot, "importing", source.clusterID(t))
	source.Do(t, "cluster", "setslot", slot, "migrating", target.clusterID(t))
}

// FinishMove moves the keys of a migrating slot and hands it over.
func (c *RedisCluster) FinishMove(t testing.TB, slot, from, to int) {
	t.Helper()
	source, target := c.Masters[from], c.Masters[to]
	for {
		keys := source.Do(t, "cluster", "getkeysinslot", slot, 1000).([]any)
		if len(keys) == 0 {
			break
		}
		source.Do(t, append([]any{"migrate", "127.0.0.1", target.Port, "", 0, 30000, "keys"}, keys...)...)
	}
	owner := target.clusterID(t)
	target.Do(t, "cluster", "setslot", slot, "node", owner)
	for _, master := range c.Masters {
		if master != target {
			master.Do(t, "cluster", "setslot", slot, "node", owner)
		}
	}
}
