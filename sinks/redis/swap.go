package redis

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/redis/go-redis/v9"

	"preheat/pipeline"
)

// An action is what is done to one key.
type action uint8

const (
	leave action = iota
	create
	replace
	renew
	remove
)

// String is the name that swap.lua knows an action by.
func (a action) String() string {
	return [...]string{"leave", "create", "replace", "renew", "remove"}[a]
}

// A change is an action that is taken only if the key still holds what was seen.
type change struct {
	*pipeline.Write
	// expiry is ExpiresAt in Unix milliseconds.
	expiry int64
	seen   held
	action action
	// regardless lets replace and remove go ahead whatever the key holds.
	regardless bool
	result     result
}

type result uint8

const (
	applied result = iota
	missed         // the key held something else
	refused        // the server is full
)

// swap makes changes, and sets the result of each.
func (l *link) swap(ctx context.Context, changes []*change) error {
	commands := make([]redis.Cmder, 0, len(changes))
	plain := make([]*change, 0, len(changes))
	grouper := swapGrouper{valueType: l.options.ValueType, mostKeys: l.keysPerCommand()}
	for _, ch := range changes {
		if ch.result = applied; ch.action == create && l.options.ValueType == pipeline.StringValue {
			plain = append(plain, ch)
			commands = append(commands, redis.NewBoolCmd(ctx, "set", &ch.Key, ch.Value, "nx", "pxat", &ch.expiry))
		} else {
			grouper.add(ch)
		}
	}
	for _, group := range grouper.groups {
		commands = append(commands, group.call(ctx))
	}
	if err := l.send(ctx, commands...); err != nil {
		return withSizeAdvice(ctx, err, changes)
	}
	for i, ch := range plain {
		switch set, err := commands[i].(*redis.BoolCmd).Result(); {
		case isFull(err):
			ch.result = refused
		case err != nil:
			return refusal(err)
		case !set:
			ch.result = missed
		}
	}
	for i, group := range grouper.groups {
		positions, err := commands[len(plain)+i].(scriptCall).Int64Slice()
		switch {
		case isFull(err):
			for _, ch := range group.changes {
				ch.result = refused
			}
		case err != nil:
			return refusal(err)
		case group.unlinks():
			l.deletes.Add(int64(len(group.changes) - len(positions)))
		}
		for _, position := range positions {
			group.changes[position].result = missed
		}
	}
	return nil
}

// withSizeAdvice names the limits that a large value may have met. Redis often just hangs up on such a command.
func withSizeAdvice(ctx context.Context, err error, changes []*change) error {
	const lowestLimit = 1 << 20
	largest := 0
	for _, ch := range changes {
		largest = max(largest, len(ch.Value), len(ch.seen.value))
	}
	if 2*largest < lowestLimit || ctx.Err() != nil {
		return err
	}
	return fmt.Errorf("%w\na value has %s; Redis needs a proto-max-bulk-len above that, and a client-query-buffer-limit above twice that, or lower cache.max_value_size",
		err, humanize.IBytes(uint64(largest)))
}
