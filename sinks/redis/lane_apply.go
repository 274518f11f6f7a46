package redis

import (
	"context"
	"slices"
	"time"

	"preheat/pipeline"
)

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
	if err := l.shard.link.swap(ctx, changes); err != nil {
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
