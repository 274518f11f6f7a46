package redis

import (
	"context"
	"slices"
	"time"

	"preheat/pipeline"
)

// unpinDeparted gives the ordinary expiry back to pinned keys that the load did not come across.
func (l *loading) unpinDeparted(ctx context.Context) error {
	departed := slices.DeleteFunc(l.record.pins(), func(c claim) bool { return c.flags() != 0 || c.generation > l.generation })
	for len(departed) > 0 {
		n := min(len(departed), l.readLength())
		if err := l.unpin(ctx, departed[:n]); err != nil {
			return err
		}
		departed = departed[n:]
	}
	return nil
}

func (l *loading) unpin(ctx context.Context, claims []claim) error {
	keys := make([]string, len(claims))
	for i := range claims {
		keys[i] = claims[i].entry().pin.key
	}
	found, err := l.look(ctx, keys)
	if err != nil {
		return err
	}
	var changes []*change
	var n notes
	for i, h := range found {
		c := &claims[i]
		c.flag(visited)
		e := c.entry()
		if newest := owner(l.record.claims(nil, e.key), &h); newest == nil || *newest != *c {
			continue
		}
		it := newItem(&pipeline.Write{Key: keys[i], Value: h.value, ExpiresAt: time.UnixMilli(min(e.pin.unpinnedAt, h.expiry))})
		if it.action, it.seen = remove, h; it.expiry > l.shards[0].now() {
			it.action = renew
			n.add(it.entry(c.generation))
		}
		changes = append(changes, &it.change)
	}
	if err := l.note(ctx, l.shards[0], n); isFull(err) {
		// Without an entry the values could never be replaced.
		for _, ch := range changes {
			ch.action = remove
		}
	} else if err != nil {
		return err
	}
	return l.swap(ctx, changes)
}
