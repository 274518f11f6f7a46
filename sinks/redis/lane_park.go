package redis

import (
	"bytes"
	"context"
	"strings"

	"preheat/pipeline"
)

// maxParkedBytes bounds the writes that one lane puts off.
const maxParkedBytes = 2 << 20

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
