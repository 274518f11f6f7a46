package redis

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
)

// A room is the memory that a load may take on one master.
type room struct {
	master *master
	// tight means that the load may well not fit.
	tight bool
	// limit is maxmemory, and 0 if there is none or it is hidden.
	limit atomic.Int64

	mu sync.Mutex
	// free is what was unused above the reserve when last measured, less what has been taken since.
	free     int64
	measured time.Time
	// allowance is how much more of the application's data may be displaced.
	allowance *int64
	// full stops new keys for good, so that no colder key gets in after a hotter one was left out.
	full bool
	// refused means that the server has answered OOM.
	refused bool
}

// reserveOf is what a load leaves free for the application, for buffers and for the record.
func reserveOf(limit int64) int64 { return max(limit/20, 512<<10) }

func (i info) usedMemory() int64 {
	return i.number("used_memory") - i.number("mem_not_counted_for_evict")
}

func (l *loading) newRoom(m *master) *room {
	r := &room{master: m}
	r.update(m.info)
	if _, shown := m.info["maxmemory"]; !shown {
		l.options.Log.Warn("Redis hides its memory limit, so the load cannot be fitted to it; bound it with select.max_bytes", "master", m.name())
	}
	if l.Whole || l.attempt.allowances[m.identity()] == nil {
		l.attempt.allowances[m.identity()] = new(l.allowance(m))
	}
	r.allowance = l.attempt.allowances[m.identity()]
	// Footprints are estimates, and masters' shares are uneven.
	r.tight = r.isLimited() && l.Bytes/int64(len(l.shards))*3/2 > max(r.free, 0)+*r.allowance
	return r
}

// allowance is how much of the application's data new keys may push out: redis.displace, less what the load itself takes
// on the server for connections, replies and its record. A cache too small to spare all that still gives half.
func (l *loading) allowance(m *master) int64 {
	share := int64(l.settings.DisplaceShare() * float64(l.displaceable(m)))
	overhead := 1<<20 + 4*l.writeBytes() + entryBytes*l.record.valuesOn(m)
	return max(share-overhead, share/2)
}

// displaceable estimates the application's data that a master would give up before our new keys. Under a
// policy that goes by chance or by TTL there is none, as the hottest key is as likely to go as any.
func (l *loading) displaceable(m *master) int64 {
	scope, order, _ := strings.Cut(m.info["maxmemory_policy"], "-")
	if order != "lru" && order != "lfu" {
		return 0
	}
	data := float64(m.info.usedMemory() - m.info.number("used_memory_startup"))
	keys, expiring := m.info.keys()
	if scope == "volatile" {
		data *= float64(expiring) / float64(max(keys, 1))
	}
	return max(int64(data)-l.record.valuesOn(m)*l.writeBytes(), 0)
}

// keys counts the keys of all databases, and those of them that expire.
func (i info) keys() (keys, expiring int64) {
	for name, value := range i {
		var all, some int64
		if _, err := fmt.Sscanf(value, "keys=%d,expires=%d", &all, &some); err == nil && strings.HasPrefix(name, "db") {
			keys, expiring = keys+all, expiring+some
		}
	}
	return keys, expiring
}

func (r *room) isLimited() bool { return r.limit.Load() > 0 }

// batchBytes keeps the server's buffers for a batch well within the reserve.
func (r *room) batchBytes() int {
	if !r.isLimited() {
		return batchBytes
	}
	return int(min(batchBytes, reserveOf(r.limit.Load())/16))
}

func (r *room) update(memory info) {
	r.mu.Lock()
	defer r.mu.Unlock()
	limit := memory.number("maxmemory")
	r.limit.Store(limit)
	r.free, r.measured = limit-reserveOf(limit)-memory.usedMemory(), time.Now()
}

// measure replaces estimates with the server's own figures: before every batch, unless there was no limit just now.
func (r *room) measure(ctx context.Context, c *Cache) error {
	const unlimitedInterval = 100 * time.Millisecond
	r.mu.Lock()
	due := r.isLimited() || time.Since(r.measured) > unlimitedInterval
	r.mu.Unlock()
	if !due || c.options.DryRun {
		return nil
	}
	memory, err := c.info(ctx, r.master, "memory")
	if err == nil {
		r.update(memory)
	}
	return err
}

// take reports whether there is room for a new key, or for the growth of one that is there.
func (r *room) take(bytes int64, isNew bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case isNew && r.full:
		return false
	case !r.isLimited():
		return true
	}
	free := r.free
	if !isNew {
		// Values grow and shrink from load to load; a refresh should not lose keys over that.
		free += reserveOf(r.limit.Load()) * 3 / 4
	}
	displaced := max(bytes-max(free, 0), 0)
	if displaced > *r.allowance {
		r.full = true
		return false
	}
	r.free -= bytes - displaced
	*r.allowance -= displaced
	return true
}

func (r *room) exhaust() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.full, r.refused = true, true
}

// explain says why keys were left out, if any were.
func (r *room) explain(log *slog.Logger) {
	r.mu.Lock()
	defer r.mu.Unlock()
	about := []any{"master", r.master.name(), "maxmemory", humanize.IBytes(uint64(r.limit.Load())), "policy", r.master.info["maxmemory_policy"]}
	switch {
	case r.refused:
		log.Warn("Redis answered OOM, so keys were left out; raise maxmemory, or load less with select.max_bytes", about...)
	case r.full:
		log.Warn("only the hottest keys fit; raise maxmemory or, under LRU or LFU, redis.displace", about...)
	}
}
