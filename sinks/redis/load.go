package redis

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"preheat/pipeline"
)

// lanesPerMaster keeps a master busy while batches are being prepared.
const lanesPerMaster = 4

// A loading is one call of Load.
type loading struct {
	*Cache
	pipeline.Load
	judge
	id     string
	shards []*shard
	record *record
	ledger *ledger
	// horizon is the latest unpinned expiry so far.
	horizon atomic.Int64

	rebuildOnce sync.Once
	rebuildErr  error
	rebuilt     atomic.Bool
}

// A shard is one master's part in a load.
type shard struct {
	*master
	// link carries the lanes' batches.
	link  *link
	pulse *pulse
	room  *room
	lanes []*lane
	// newest is the newest generation whose load had begun when this one did.
	newest int64
}

// Load implements pipeline.Cache.
func (c *Cache) Load(ctx context.Context, load pipeline.Load) error {
	l := &loading{
		Cache: c, Load: load, id: newID(), ledger: newLedger(load.Decided),
		judge: judge{generation: load.Generation.UnixMicro(), valueType: c.options.ValueType, overwrite: c.options.Overwrite},
	}
	err := l.perform(ctx)
	if err != nil {
		c.attempt = nil
	}
	return err
}

func (l *loading) perform(ctx context.Context) error {
	masters, err := l.joinAttempt(ctx)
	if err != nil {
		return err
	}
	ctx, stopWatching := l.attempt.watch(ctx)
	defer stopWatching()
	// Announcing comes first: after it an older load notes nothing more, so the record that is read is complete.
	for _, m := range masters {
		s := &shard{master: m, link: l.takingTurns(), pulse: l.attempt.pulseAt(m)}
		if err := l.announce(ctx, s, masters); err != nil {
			return err
		}
		l.shards = append(l.shards, s)
	}
	if l.record, err = l.readRecord(ctx, masters, nil); err != nil {
		return err
	}
	defer l.record.close()
	if l.record.damaged {
		l.options.Log.Warn("part of the record of earlier loads is gone, most likely to eviction")
	}
	for _, s := range l.shards {
		s.room = l.newRoom(s.master)
	}
	readErr, err := l.write(ctx)
	if err == nil && !l.options.DryRun {
		err = l.finish(ctx, l.Whole && readErr == nil)
	}
	if err != nil {
		return err
	}
	for _, s := range l.shards {
		s.room.explain(l.options.Log)
	}
	return readErr
}

// write decides every write that the stream gives. The stream's own failure is told apart.
func (l *loading) write(ctx context.Context) (readErr, err error) {
	group, ctx := errgroup.WithContext(ctx)
	// Small writes queue up to fill a batch. Large ones would only take memory.
	depth := min(max(batchBytes/64/max(l.writeBytes(), 1), 1), 2*int64(len(l.shards)), 8)
	for _, s := range l.shards {
		lanes := lanesPerMaster
		if s.room.tight {
			// One lane keeps the order, so that what is left out is the coldest.
			lanes = 1
		}
		for range lanes {
			lane := &lane{loading: l, shard: s, queue: make(chan []item, depth)}
			s.lanes = append(s.lanes, lane)
			group.Go(func() error { return lane.work(ctx) })
		}
	}
	readErr, err = l.dispatch(ctx)
	for _, s := range l.shards {
		for _, lane := range s.lanes {
			close(lane.queue)
		}
	}
	if laneErr := group.Wait(); laneErr != nil {
		return nil, laneErr
	}
	return readErr, err
}

// writeBytes is the footprint of an average write.
func (l *loading) writeBytes() int64 { return l.Bytes / max(l.Keys, 1) }

func (l *loading) dispatch(ctx context.Context) (readErr, err error) {
	const slicesPerSecond = 20
	step := batchKeys * lanesPerMaster * len(l.shards)
	pace := rate.NewLimiter(rate.Inf, 0)
	if perSecond := l.settings.Rate; perSecond > 0 {
		step = min(step, max(perSecond/slicesPerSecond, 1))
		pace = rate.NewLimiter(rate.Limit(perSecond), step)
	}
	for batch, readErr := range l.Writes {
		if readErr != nil {
			return readErr, context.Cause(ctx)
		}
		for writes := range slices.Chunk(batch, step) {
			if err := pace.WaitN(ctx, len(writes)); err != nil {
				return nil, cmp.Or(context.Cause(ctx), err)
			}
			if err := l.route(ctx, writes); err != nil {
				return nil, err
			}
		}
	}
	return nil, context.Cause(ctx)
}

// route hands writes to their lanes at once, however few they are.
func (l *loading) route(ctx context.Context, writes []pipeline.Write) error {
	byLane := make(map[*lane][]item, len(l.shards)*lanesPerMaster)
	var keyless []item
	horizon := l.horizon.Load()
	for i := range writes {
		it := newItem(&writes[i])
		if it.Key == "" {
			it.outcome = pipeline.Expired
			keyless = append(keyless, it)
			continue
		}
		if it.UnpinnedAt.IsZero() {
			horizon = max(horizon, it.expiry)
		}
		s := l.shardOf(ctx, it.Key)
		to := s.lanes[it.hash%keyHash(len(s.lanes))]
		items := byLane[to]
		if items == nil {
			items = make([]item, 0, len(writes)/len(l.shards)/len(s.lanes)*9/8+8)
		}
		byLane[to] = append(items, it)
	}
	l.horizon.Store(horizon)
	l.ledger.report(l.shards[0], keyless)
	for to, items := range byLane {
		select {
		case to.queue <- items:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// shardOf decides only whose memory a key counts against: the client sends each command to the right node.
func (l *loading) shardOf(ctx context.Context, key string) *shard {
	var node *redis.Client
	if l.cluster != nil {
		node, _ = l.cluster.MasterForKey(ctx, key)
	}
	return l.shards[max(slices.IndexFunc(l.shards, func(s *shard) bool { return s.node == node }), 0)]
}

func (l *loading) finish(ctx context.Context, whole bool) error {
	if whole {
		if err := l.unpinDeparted(ctx); err != nil {
			return fmt.Errorf("unpinning keys that have left the hot set: %w", err)
		}
	}
	if err := l.tidyRecord(ctx, whole); err != nil {
		return fmt.Errorf("tidying the record of earlier loads: %w", err)
	}
	masters, err := l.attempt.confirm(ctx)
	if err != nil {
		return err
	}
	if err := l.awaitReplicas(ctx, masters); err != nil {
		return err
	}
	return l.readBack(ctx)
}
