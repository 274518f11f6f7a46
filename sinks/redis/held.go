package redis

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"preheat/pipeline"
)

// A held is what Redis holds under a key. The zero value is an absent key.
type held struct {
	valueType pipeline.ValueType
	value     string
	// expiry is in Unix milliseconds, or noExpiry.
	expiry int64
}

const noExpiry = -1

func (h held) exists() bool { return h.valueType != "" }

func (h held) has(valueType pipeline.ValueType, value []byte) bool {
	return h.valueType == valueType && h.value == string(value)
}

// look reads each key's type, value and expiry as they were at one instant.
func (c *Cache) look(ctx context.Context, keys []string) ([]held, error) {
	all := make([]held, 0, len(keys))
	for batch := range slices.Chunk(keys, batchKeys) {
		var calls []redis.Cmder
		for group := range slices.Chunk(batch, c.keysPerCommand()) {
			calls = append(calls, lookScript.call(ctx, len(group), appendKeys(nil, group)...))
		}
		if err := c.send(ctx, calls...); err != nil {
			return nil, err
		}
		for _, call := range calls {
			reply, err := call.(scriptCall).Slice()
			if err != nil {
				return nil, err
			}
			for found := range slices.Chunk(reply, 3) {
				all = append(all, heldOf(found))
			}
		}
	}
	return all, nil
}

func appendKeys(args []any, keys []string) []any {
	args = slices.Grow(args, len(keys))
	for i := range keys {
		args = append(args, &keys[i])
	}
	return args
}

func heldOf(found []any) held {
	h := held{valueType: pipeline.ValueType(found[0].(string)), expiry: found[2].(int64)}
	if h.valueType == "none" {
		return held{}
	}
	switch value := found[1].(type) {
	case string:
		h.value = value
	case []any:
		fields := make([]pipeline.Field, 0, len(value)/2)
		for pair := range slices.Chunk(value, 2) {
			fields = append(fields, pipeline.Field{Name: []byte(pair[0].(string)), Value: []byte(pair[1].(string))})
		}
		h.value = string(pipeline.PackFields(fields))
	}
	return h
}

// glance is a look at a fraction of the cost. It sees no expiries, and takes whatever is not a string for absent.
func (c *Cache) glance(ctx context.Context, keys []string) ([]held, error) {
	var reads []redis.Cmder
	for group := range slices.Chunk(keys, c.keysPerCommand()) {
		reads = append(reads, redis.NewSliceCmd(ctx, appendKeys([]any{"mget"}, group)...))
	}
	if err := c.send(ctx, reads...); err != nil {
		return nil, err
	}
	all := make([]held, 0, len(keys))
	for _, read := range reads {
		values, err := read.(*redis.SliceCmd).Result()
		if err != nil {
			return nil, err
		}
		for _, value := range values {
			var h held
			if text, isString := value.(string); isString {
				h = held{valueType: pipeline.StringValue, value: text, expiry: noExpiry}
			}
			all = append(all, h)
		}
	}
	return all, nil
}

// exist does not count as a use of the keys, so it leaves the order of eviction alone.
func (c *Cache) exist(ctx context.Context, keys []string) ([]bool, error) {
	there := make([]bool, 0, len(keys))
	for batch := range slices.Chunk(keys, batchKeys) {
		checks := make([]redis.Cmder, len(batch))
		for i, key := range batch {
			checks[i] = redis.NewBoolCmd(ctx, "exists", key)
		}
		if err := c.send(ctx, checks...); err != nil {
			return nil, err
		}
		for _, check := range checks {
			there = append(there, check.(*redis.BoolCmd).Val())
		}
	}
	return there, nil
}

// Peek implements pipeline.Cache.
func (c *Cache) Peek(ctx context.Context, keys []string) ([]pipeline.Held, error) {
	found, err := c.look(ctx, keys)
	return exported(found), err
}

// Foreign implements pipeline.Cache.
func (c *Cache) Foreign(ctx context.Context, keys []string) ([]pipeline.Held, error) {
	masters, err := c.masters(ctx)
	if err != nil {
		return nil, err
	}
	found, err := c.look(ctx, keys)
	if err != nil {
		return nil, err
	}
	wanted := map[keyHash]bool{}
	for _, key := range keys {
		wanted[hashKey(key)] = true
	}
	// The record is read last, as it is written first.
	record, err := c.readRecord(ctx, masters, wanted)
	if err != nil {
		return nil, err
	}
	defer record.close()
	for i, key := range keys {
		if owner(record.claims(nil, hashKey(key)), found[i]) != nil {
			found[i] = held{}
		}
	}
	return exported(found), nil
}

func exported(found []held) []pipeline.Held {
	all := make([]pipeline.Held, len(found))
	for i, h := range found {
		all[i].Type = h.valueType
		if h.valueType == pipeline.StringValue || h.valueType == pipeline.HashValue {
			all[i].Value = []byte(h.value)
		}
	}
	return all
}
