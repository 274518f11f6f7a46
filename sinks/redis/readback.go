package redis

import (
	"context"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"preheat/internal/redisconn"
	"preheat/pipeline"
)

// awaitReplicas warns of replicas that do not have the load. WAIT covers a connection's own last write, and with
// it all that the master took before, so each WAIT follows one more write on the same connection.
func (l *loading) awaitReplicas(ctx context.Context) error {
	masters, err := l.masters(ctx)
	if err != nil {
		return err
	}
	limit := l.settings.ReplyTimeout() * 4 / 5
	var group errgroup.Group
	for _, m := range masters {
		replicas := m.info.number("connected_slaves")
		if replicas == 0 {
			continue
		}
		write := noteScript.call(ctx, 1, l.attempt.pulseAt(m).key).withSource()
		wait := redis.NewIntCmd(ctx, "wait", replicas, max(limit.Milliseconds(), 1))
		group.Go(func() error {
			err := redisconn.Promptly(ctx, func() error {
				_, err := m.node.Pipelined(ctx, func(pipe redis.Pipeliner) error { return pipe.BatchProcess(ctx, write, wait) })
				return err
			})
			switch {
			case ctx.Err() != nil:
				return context.Cause(ctx)
			case err != nil:
				l.options.Log.Warn("cannot tell whether the replicas have the load", "master", m.name(), "error", err)
			case wait.Val() < replicas:
				l.options.Log.Warn("a replica lags, so a failover just now would lose part of the load",
					"master", m.name(), "replicas", replicas, "caught_up", wait.Val(), "waited", limit)
			}
			return nil
		})
	}
	return group.Wait()
}

// readBack makes sure that what was reported as loaded is there. A key that has another value, or one of a few
// that are gone, is the application's doing.
func (l *loading) readBack(ctx context.Context) error {
	if err := l.recountWithheld(ctx); err != nil {
		return err
	}
	sample := l.ledger.sample
	found, err := l.look(ctx, sampledKeys(sample))
	if err != nil {
		return err
	}
	present, err := l.attempt.confirm(ctx)
	if err != nil {
		return err
	}
	var there []string
	gone := 0
	for i, h := range found {
		if h.exists() {
			there = append(there, sample[i].key)
		} else if sample[i].expiry > l.shardOf(ctx, sample[i].key).now() {
			gone++
		}
	}
	l.attempt.sample = append(l.attempt.sample, there...)
	evicted := l.evictedSinceStart(present)
	switch sampled := gone + len(there); {
	case sampled < sampleHead:
	case evicted > 0 && 10*gone > sampled:
		return fmt.Errorf("%d of %d sampled keys are gone again, as Redis evicted %d keys during the load; raise maxmemory, or load less with select.max_bytes",
			gone, sampled, evicted)
	case gone == sampled:
		return fmt.Errorf("none of %d sampled keys could be read back; something is deleting or evicting them", sampled)
	}
	if evicted > 0 {
		l.options.Log.Warn("Redis evicted keys during the load", "evicted", evicted, "sampled", len(sample), "of_them_gone", gone)
	}
	return nil
}

func (l *loading) evictedSinceStart(present []*master) (evicted int64) {
	for _, s := range l.shards {
		if m := find(present, s.identity()); m != nil {
			evicted += evictedBetween(s.master, m)
		}
	}
	return evicted
}

// recountWithheld reports the keys that were evicted as soon as loaded as left out. An evicted key cannot be told
// from one that the application has deleted, so a very few do not turn a complete load into a partial one.
func (l *loading) recountWithheld(ctx context.Context) error {
	const ordinaryLossOneIn = 500
	if len(l.ledger.withheld) == 0 {
		return nil
	}
	present, err := l.masters(ctx)
	if err != nil {
		return err
	}
	var gone []int
	if l.evictedSinceStart(present) > 0 {
		if gone, err = l.goneWithheld(ctx); err != nil {
			return err
		}
	}
	if ordinaryLossOneIn*len(gone) > len(l.ledger.withheld) || slices.ContainsFunc(l.shards, func(s *shard) bool { return s.room.full }) {
		for _, i := range gone {
			l.ledger.withheldOutcomes[i] = pipeline.LeftOut
		}
	}
	l.ledger.release()
	return nil
}

func (l *loading) goneWithheld(ctx context.Context) (positions []int, err error) {
	keys := make([]string, len(l.ledger.withheld))
	for i := range keys {
		keys[i] = l.ledger.withheld[i].Key
	}
	there, err := l.exist(ctx, keys)
	for i := range there {
		if !there[i] && l.ledger.withheld[i].ExpiresAt.UnixMilli() > l.shards[0].now() {
			positions = append(positions, i)
		}
	}
	return positions, err
}
