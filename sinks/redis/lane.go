package redis

import (
	"context"
	"slices"
)

const (
	// batchKeys and batchBytes bound one round trip.
	batchKeys  = 1024
	batchBytes = 512 << 10
	// maxRounds is how often a key that keeps changing is looked at before it is left to the application.
	maxRounds = 6
)

// A lane decides some of one master's keys, a batch at a time. A key always takes the same lane.
type lane struct {
	*loading
	shard *shard
	queue chan []item
	// parked are writes whose keys hold values that a doubtful record does not explain. They wait, since
	// after a flush those are the application's, and rebuilding the record at once would delay the hottest keys.
	parked      []item
	parkedBytes int
}

func (l *lane) work(ctx context.Context) error {
	for items := range l.queue {
		waiting, count := [][]item{items}, len(items)
		for count < batchKeys*3/4 && len(l.queue) > 0 {
			more := <-l.queue
			waiting, count = append(waiting, more), count+len(more)
		}
		if err := l.settleAll(ctx, slices.Concat(waiting...)); err != nil {
			return err
		}
		if l.parkedBytes > maxParkedBytes {
			if err := l.unpark(ctx); err != nil {
				return err
			}
		}
	}
	return l.unpark(ctx)
}

// settleAll cuts items into batches of about equal size.
func (l *lane) settleAll(ctx context.Context, items []item) error {
	for len(items) > 0 {
		n, spare := 0, l.shard.room.batchBytes()
		for most := len(items) / (1 + (len(items)-1)/batchKeys); n < most && spare > 0; n++ {
			spare -= len(items[n].Value)
		}
		if err := l.settle(ctx, items[:n]); err != nil {
			return err
		}
		items = items[n:]
	}
	return nil
}

// settle decides a batch. It first acts on guesses, and looks closely only at the keys where those fail.
func (l *lane) settle(ctx context.Context, batch []item) error {
	// Claims that are taken before a rebuild has ended cannot rule out that a value is ours.
	doubtful := l.record.doubtful && !l.rebuilt.Load()
	open := make([]*item, len(batch))
	claims := make([]claim, 0, len(batch))
	for i := range batch {
		it, first := &batch[i], len(claims)
		claims = l.record.claims(claims, it.hash)
		it.claims, open[i] = claims[first:], it
	}
	if err := l.shard.room.measure(ctx, l.Cache); err != nil {
		return err
	}
	see := l.guess
	if l.options.DryRun || l.shard.room.tight {
		see = l.ascertain
	}
	for round := 1; len(open) > 0; round, see = round+1, l.ascertain {
		if err := see(ctx, open); err != nil {
			return err
		}
		changing, unsure := l.plan(open, doubtful, round == maxRounds)
		failed, err := l.apply(ctx, changing)
		if err != nil {
			return err
		}
		open = append(unsure, failed...)
		slices.SortStableFunc(open, func(a, b *item) int { return int(a.Rank - b.Rank) })
	}
	l.ledger.report(l.shard, batch)
	return nil
}

// guess takes a key that the record does not know for absent, and one that it knows for untouched since.
// It reads only the values that the record shows to differ from the new ones.
func (l *lane) guess(ctx context.Context, items []*item) error {
	var differing []*item
	for _, it := range items {
		if expiry := likelyExpiry(it.claims, it.valueHash); expiry != noExpiry && len(it.Value) > 0 {
			it.seen = held{valueType: l.valueType, value: it.Value, valueHash: it.valueHash, expiry: expiry}
		} else if len(it.claims) > 0 {
			differing = append(differing, it)
		}
	}
	found, err := l.shard.link.readAs(ctx, l.valueType, keysOf(differing))
	for i, h := range found {
		if it := differing[i]; h.exists() {
			it.seen = h
			it.seen.expiry = likelyExpiry(it.claims, h.valueHash)
		}
	}
	return err
}

func (l *lane) ascertain(ctx context.Context, items []*item) error {
	found, err := l.shard.link.look(ctx, keysOf(items))
	for i, h := range found {
		items[i].seen, items[i].certain = h, true
	}
	return err
}

func keysOf(items []*item) []string {
	keys := make([]string, len(items))
	for i, it := range items {
		keys[i] = it.Key
	}
	return keys
}
