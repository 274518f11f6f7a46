package redis

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"preheat/pipeline"
)

const (
	// batchKeys and batchBytes bound one round trip.
	batchKeys  = 1024
	batchBytes = 512 << 10
	// maxRounds is how often a key that keeps changing is looked at before it is left to the application.
	maxRounds = 6
	// maxParkedBytes bounds the writes that one lane puts off.
	maxParkedBytes = 2 << 20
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
		for len(items) < batchKeys*2/3 && len(l.queue) > 0 {
			items = append(items, <-l.queue...)
		}
		if err := l.settleAll(ctx, items); err != nil {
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

func (l *lane) unpark(ctx context.Context) error {
	if len(l.parked) == 0 {
		return nil
	}
	if err := l.rebuildRecord(ctx); err != nil {
		return err
	}
	parked := l.parked
	l.parked, l.parkedBytes = nil, 0
	return l.settleAll(ctx, parked)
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
		if err := l.shard.inTurn(ctx, func() error { return see(ctx, open) }); err != nil {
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
	found, err := l.readAs(ctx, l.valueType, keysOf(differing))
	for i, h := range found {
		if it := differing[i]; h.exists() {
			it.seen = h
			it.seen.expiry = likelyExpiry(it.claims, h.valueHash)
		}
	}
	return err
}

func (c *Cache) ascertain(ctx context.Context, items []*item) error {
	found, err := c.look(ctx, keysOf(items))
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

// plan decides items, and returns those that go to the server and those that need a closer look.
func (l *lane) plan(items []*item, doubtful, lastRound bool) (changing, unsure []*item) {
	now := l.shard.now()
	changing = make([]*item, 0, len(items))
	for _, it := range items {
		l.decide(it, now)
		if doubtful && l.mayBeOurs(it) {
			l.park(it)
			continue
		}
		if it.action != leave && lastRound {
			it.action, it.outcome = leave, pipeline.Kept
		} else if it.needsEntry() && (it.noRoom || !l.shard.room.take(l.growth(it), it.action == create)) {
			l.withoutRoom(it)
		}
		switch {
		case it.action == leave && !it.certain:
			unsure = append(unsure, it)
			continue
		case it.action == leave:
			l.supersede(it)
		}
		if it.action != leave || l.needsNoRowsEntry(it) {
			changing = append(changing, it)
		}
	}
	return changing, unsure
}

func (it *item) needsEntry() bool { return it.action != leave && it.action != remove }

func (l *lane) needsNoRowsEntry(it *item) bool {
	return it.NoRows && !it.noted && !it.noRoom &&
		!slices.ContainsFunc(it.claims, func(c claim) bool { return c.kind == noRowsKind && !l.isEarlier(&c) })
}

// growth is the memory that an item's action takes for good.
func (l *lane) growth(it *item) int64 {
	if !l.shard.room.isLimited() || it.action == renew {
		return 0
	}
	size := pipeline.Footprint(l.options.ValueType, it.Key, it.Value)
	if it.action == create {
		// The next load's entry is written while this one's is still there.
		return size + 2*entryBytes
	}
	return size - pipeline.Footprint(it.seen.valueType, it.Key, it.seen.value)
}

// mayBeOurs reports whether a lost part of the record could change the decision.
func (l *lane) mayBeOurs(it *item) bool {
	return it.certain && it.owner == nil && it.seen.valueType == l.options.ValueType && it.seen.expiry > 0 &&
		it.action == leave && !it.AbsentOnly && l.overwrite != overwriteNever
}

func (l *lane) park(it *item) {
	const itemBytes = 256
	it.outcome = 0
	parked := newItem(detached(*it.Write))
	parked.noted = it.noted
	l.parked = append(l.parked, parked)
	l.parkedBytes += itemBytes + len(it.Key) + len(it.Value)
}

// detached copies a write, so that keeping it does not keep its whole batch.
func detached(w pipeline.Write) *pipeline.Write {
	w.Key, w.Value = strings.Clone(w.Key), bytes.Clone(w.Value)
	return &w
}

// apply notes items in the record, and only then changes their keys. It returns those that must be decided again.
func (l *lane) apply(ctx context.Context, items []*item) (failed []*item, err error) {
	if l.options.DryRun {
		return nil, nil
	}
	if err = l.note(ctx, l.shard, l.notesOn(items)); err != nil && !isFull(err) {
		return nil, err
	}
	noted := err == nil
	changes := make([]*change, 0, len(items))
	for _, it := range items {
		it.noted = it.noted || noted && it.needsEntry()
		if it.result = applied; it.needsEntry() && !it.noted {
			it.result = refused
		} else if it.action != leave {
			changes = append(changes, &it.change)
		}
	}
	if err := l.shard.inTurn(ctx, func() error { return l.swap(ctx, changes) }); err != nil {
		return nil, err
	}
	full := !noted
	for _, it := range items {
		if it.result == applied {
			l.supersede(it)
			continue
		}
		if it.result == refused {
			it.noRoom, full = true, true
		}
		failed = append(failed, it)
	}
	if full {
		l.shard.room.exhaust()
	}
	return failed, nil
}

func (l *lane) notesOn(items []*item) (n notes) {
	for _, it := range items {
		if it.needsEntry() && !it.noted {
			n.add(it.entry(l.generation))
		}
		if !l.needsNoRowsEntry(it) {
			continue
		}
		// The entry lasts for as long as an older snapshot's rows could.
		noRows := classOf(l.generation, noRowsKind, max(l.horizon.Load(), l.shard.now()+time.Hour.Milliseconds()))
		for _, c := range it.claims {
			noRows.until = max(noRows.until, c.until)
		}
		n.add(noRows, entry{key: it.hash})
	}
	return n
}
