package redis

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"preheat/pipeline"
)

// An attempt spans the loads that one marker vouches for. Throughout it the masters must stay the same, and lose nothing.
type attempt struct {
	cache *Cache
	id    string
	// masters are those at the start, and those that a resharding has added before a later load.
	masters []*master
	pulses  []*pulse
	// allowances is how much more may be displaced on each master, by its identity.
	allowances map[string]*int64
	// sample holds keys that the loads have left in place, the hottest first.
	sample []string
}

// A pulse is a counter on a master that rises with every batch. If it ever falls back, the master has lost
// acknowledged writes: to a flush, a restart or a failover. This needs nothing of INFO.
type pulse struct {
	master *master
	key    string
	count  atomic.Int64

	mu sync.Mutex
	// witnesses are the first keys written, which tell an evicted pulse from a flushed one.
	witnesses []sampled
}

func newID() string { return rand.Text()[:10] }

// joinAttempt begins an attempt unless one is open, and returns the present masters.
func (c *Cache) joinAttempt(ctx context.Context) ([]*master, error) {
	masters, err := c.masters(ctx)
	if err != nil {
		return nil, err
	}
	if c.attempt == nil {
		c.deletes.Store(0)
		c.attempt = &attempt{cache: c, id: newID(), allowances: map[string]*int64{}}
	}
	if err := c.attempt.sameMasters(masters); err != nil {
		return nil, err
	}
	for _, m := range masters {
		switch {
		case !m.isReplica():
		case c.cluster != nil || m.followsSentinels():
			return nil, fmt.Errorf("%w: %s has become a replica", pipeline.ErrMasterChanged, m.name())
		default:
			return nil, m.replicaError()
		}
		if find(c.attempt.masters, m.identity()) != nil {
			continue
		}
		deletes, err := c.deletesOn(ctx, m)
		if err != nil {
			return nil, err
		}
		c.deletes.Add(deletes)
		c.attempt.masters = append(c.attempt.masters, m)
	}
	return masters, nil
}

func (a *attempt) pulseAt(m *master) *pulse {
	key := a.cache.pulseKey(m.home, a.id)
	if i := slices.IndexFunc(a.pulses, func(p *pulse) bool { return p.key == key }); i >= 0 {
		return a.pulses[i]
	}
	p := &pulse{master: m, key: key}
	a.pulses = append(a.pulses, p)
	return p
}

func (a *attempt) sameMasters(present []*master) error {
	for _, m := range a.masters {
		if find(present, m.identity()) == nil {
			return fmt.Errorf("%w: %s has restarted or been replaced", pipeline.ErrMasterChanged, m.name())
		}
	}
	return nil
}

// watch returns a context that ends when a master changes, which the client would follow without a word.
func (a *attempt) watch(ctx context.Context) (watched context.Context, stop func()) {
	const interval = 500 * time.Millisecond
	watched, cancel := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for {
			select {
			case <-watched.Done():
				return
			case <-time.After(interval):
			}
			// The load itself reports a server that does not answer.
			if present, err := a.cache.masters(watched); err == nil {
				if err := a.sameMasters(present); err != nil {
					cancel(err)
				}
			}
		}
	})
	return watched, func() {
		cancel(nil)
		watcher.Wait()
	}
}

// confirm checks that every write so far is still where it went, and returns the present masters.
func (a *attempt) confirm(ctx context.Context) ([]*master, error) {
	present, err := a.cache.masters(ctx)
	if err != nil {
		return nil, err
	}
	if err := a.sameMasters(present); err != nil {
		return nil, err
	}
	return present, a.feelPulses(ctx)
}

func (a *attempt) feelPulses(ctx context.Context) error {
	for _, p := range a.pulses {
		before := p.count.Load()
		count, err := a.cache.run(ctx, noteScript, 1, p.key).Int64()
		if err == nil {
			err = a.feel(ctx, p, before, count)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// feel takes a pulse's new count, and the highest one known before it was asked for.
func (a *attempt) feel(ctx context.Context, p *pulse, before, count int64) error {
	if count > before {
		for known := p.count.Load(); known < count && !p.count.CompareAndSwap(known, count); {
			known = p.count.Load()
		}
		return nil
	}
	evicted, err := a.wasEvicted(ctx, p)
	if err == nil && !evicted {
		err = fmt.Errorf("%w: %s has lost what was written to it, as in a flush or a failover", pipeline.ErrMasterChanged, p.master.name())
	}
	if err == nil {
		p.count.Store(count)
	}
	return err
}

func (a *attempt) wasEvicted(ctx context.Context, p *pulse) (bool, error) {
	present, err := a.cache.masters(ctx)
	if err != nil {
		return false, err
	}
	m := find(present, p.master.identity())
	if m == nil || evictedBetween(p.master, m) <= 0 {
		return false, nil
	}
	p.mu.Lock()
	witnesses := p.witnesses
	p.mu.Unlock()
	// One is enough, and on a full master the replies push out more keys.
	for few := range slices.Chunk(witnesses, 4) {
		found, err := a.cache.look(ctx, sampledKeys(few))
		if err != nil {
			return false, err
		}
		for i, h := range found {
			if few[i].isIntact(h) {
				return true, nil
			}
		}
	}
	return len(witnesses) == 0, nil
}

func evictedBetween(then, now *master) int64 {
	return now.info.number("evicted_keys") - then.info.number("evicted_keys")
}
