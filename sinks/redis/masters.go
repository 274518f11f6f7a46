package redis

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"preheat/internal/redisconn"
)

// A home is a hash tag that puts bookkeeping keys on one master: the lowest number that does.
// Whatever slots move, home 0 is some master's.
type home int

func (c *Cache) key(kind string, h home) string {
	return redisconn.Key(c.options.Job, kind+":{"+strconv.Itoa(int(h))+"}")
}

func (c *Cache) indexKey(h home) string            { return c.key("record", h) }
func (c *Cache) markerKey(h home) string           { return c.key("done", h) }
func (c *Cache) pulseKey(h home, id string) string { return c.key("load", h) + ":" + id }

// A master is one master as it was at one moment.
type master struct {
	node *redis.Client
	home home
	info info
	// clock is the server's time at or after asked.
	clock, asked time.Time
}

// name is for messages.
func (m *master) name() string {
	if m.followsSentinels() {
		return "the Sentinels' master"
	}
	return m.node.Options().Addr
}

// followsSentinels goes by what go-redis gives as the address of such a client.
func (m *master) followsSentinels() bool { return m.node.Options().Addr == "FailoverClient" }

func (m *master) replicaError() error {
	return fmt.Errorf("%s is a replica, which cannot be loaded; point redis.url at its master, or use redis.sentinel", m.name())
}

// identity changes with every restart and failover, as far as the server lets that be seen.
func (m *master) identity() string { return cmp.Or(m.info["run_id"], m.name()) }

func (m *master) isReplica() bool { return m.info["role"] == "slave" }

// now is the server's clock in Unix milliseconds.
func (m *master) now() int64 { return m.clock.Add(time.Since(m.asked)).UnixMilli() }

// find returns the one of masters that is still the same process in the same role, or nil.
func find(masters []*master, identity string) *master {
	for _, m := range masters {
		if m.identity() == identity && !m.isReplica() {
			return m
		}
	}
	return nil
}

// masters asks afresh which nodes hold the keys, and returns them in the order of their homes.
func (c *Cache) masters(ctx context.Context) ([]*master, error) {
	return ask(ctx, c.link, func(ctx context.Context) ([]*master, error) {
		masters, err := c.locateMasters(ctx)
		if err != nil {
			return nil, err
		}
		var group errgroup.Group
		for _, m := range masters {
			group.Go(func() error { return m.describe(ctx) })
		}
		return masters, group.Wait()
	})
}

// maxHome is the number by which every slot has had one.
const maxHome = 109_757

func (c *Cache) locateMasters(ctx context.Context) ([]*master, error) {
	if c.cluster == nil {
		return []*master{{node: c.client.(*redis.Client)}}, nil
	}
	owners, err := c.countSlotOwners(ctx)
	if err != nil {
		return nil, err
	}
	var masters []*master
	for h := home(0); h == 0 || h <= maxHome && len(masters) < owners; h++ {
		node, err := c.cluster.MasterForKey(ctx, strconv.Itoa(int(h)))
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(masters, func(m *master) bool { return m.node == node }) {
			masters = append(masters, &master{node: node, home: h})
		}
	}
	return masters, nil
}

// countSlotOwners leaves out masters without slots, such as dead ones that have been replaced, which the client lists too.
func (c *Cache) countSlotOwners(ctx context.Context) (int, error) {
	// This is the one call that makes the client read its map of slots again, and waits for it.
	if err := c.cluster.ForEachMaster(ctx, func(context.Context, *redis.Client) error { return nil }); err != nil {
		return 0, err
	}
	node, err := c.cluster.MasterForKey(ctx, "0")
	if err != nil {
		return 0, err
	}
	ranges, err := node.ClusterSlots(ctx).Result() //nolint:staticcheck // Redis 6.2 has no CLUSTER SHARDS
	owners := map[string]bool{}
	for _, slots := range ranges {
		owners[slots.Nodes[0].ID] = true
	}
	return len(owners), err
}

func (m *master) describe(ctx context.Context) (err error) {
	if m.info, err = readInfo(ctx, m.node); err != nil {
		return err
	}
	m.asked = time.Now()
	m.clock, err = m.node.Time(ctx).Result()
	return err
}

// An info holds the fields of INFO. Any of them may be hidden.
type info map[string]string

// info reads one section of a master's INFO afresh.
func (c *Cache) info(ctx context.Context, m *master, section string) (info, error) {
	return ask(ctx, c.link, func(ctx context.Context) (info, error) { return readInfo(ctx, m.node, section) })
}

func readInfo(ctx context.Context, node *redis.Client, section ...string) (info, error) {
	text, err := node.Info(ctx, section...).Result()
	if err != nil && !isWithheld(err) {
		return nil, err
	}
	fields := info{}
	for line := range strings.SplitSeq(text, "\r\n") {
		if name, value, found := strings.Cut(line, ":"); found {
			fields[name] = value
		}
	}
	return fields, nil
}

// number is 0 for a hidden field.
func (i info) number(name string) int64 {
	n, _ := strconv.ParseInt(i[name], 10, 64)
	return n
}
