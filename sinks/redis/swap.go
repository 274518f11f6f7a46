package redis

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"preheat/pipeline"
)

// An action is a change to one key, by the letter that swap.lua knows it by.
type action byte

const (
	leave   action = 0
	create  action = 'c'
	replace action = 'r'
	renew   action = 'e'
	remove  action = 'd'
)

// A change is an action that is taken only if the key still holds what was seen.
type change struct {
	pipeline.Write
	// expiry is ExpiresAt in Unix milliseconds.
	expiry int64
	action action
	seen   held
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
func (c *Cache) swap(ctx context.Context, changes []*change) error {
	var commands []redis.Cmder
	var plain, scripted []*change
	for _, ch := range changes {
		if ch.result = applied; ch.action == create && c.options.ValueType == pipeline.StringValue {
			plain = append(plain, ch)
			commands = append(commands, redis.NewBoolCmd(ctx, "set", &ch.Key, ch.Value, "nx", "pxat", &ch.expiry))
		} else {
			scripted = append(scripted, ch)
		}
	}
	groups := slices.Collect(slices.Chunk(scripted, c.keysPerCommand()))
	for _, group := range groups {
		commands = append(commands, c.swapCall(ctx, group))
	}
	if err := c.send(ctx, commands...); err != nil {
		return err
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
	for i, group := range groups {
		positions, err := commands[len(plain)+i].(scriptCall).Int64Slice()
		if err != nil && !isFull(err) {
			return refusal(err)
		}
		for _, position := range positions {
			group[position].result = missed
		}
		if err != nil {
			for _, ch := range group {
				ch.result = refused
			}
		}
	}
	return nil
}

func (c *Cache) swapCall(ctx context.Context, group []*change) scriptCall {
	args := make([]any, 0, 5*len(group)+2)
	letters := make([]byte, 0, 2*len(group))
	for _, ch := range group {
		seen := byte('*')
		if ch.seen.exists() && !ch.regardless {
			seen = ch.seen.valueType[0]
		}
		args, letters = append(args, &ch.Key), append(letters, byte(ch.action), seen)
	}
	args = append(args, string(c.options.ValueType), letters)
	for _, ch := range group {
		if ch.action == renew || ch.action == remove {
			args = append(args, &ch.seen.expiry, &ch.seen.value, "", &ch.expiry)
		} else {
			args = append(args, &ch.seen.expiry, &ch.seen.value, ch.Value, &ch.expiry)
		}
	}
	return swapScript.call(ctx, len(group), args...)
}
