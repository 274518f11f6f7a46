package redis

import (
	"bytes"
	"context"

	"github.com/zeebo/xxh3"

	"preheat/pipeline"
)

// A held is what Redis holds under a key. The zero value is an absent key.
type held struct {
	valueType pipeline.ValueType
	// value is nil unless the key is a string or a hash.
	value     []byte
	valueHash uint64
	// expiry is in Unix milliseconds, or noExpiry.
	expiry int64
}

// These stand in for expiries, in the server's replies too.
const (
	noExpiry = -1
	noKey    = -2
)

func holding(valueType pipeline.ValueType, value []byte) held {
	return held{valueType: valueType, value: value, valueHash: xxh3.Hash(value), expiry: noExpiry}
}

func (h *held) exists() bool { return h.valueType != "" }

func (h *held) has(valueType pipeline.ValueType, value []byte) bool {
	return h.valueType == valueType && bytes.Equal(h.value, value)
}

// Peek implements pipeline.Cache.
func (c *Cache) Peek(ctx context.Context, keys []string) ([]pipeline.Held, error) {
	found, err := c.readAny(ctx, keys)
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
		if owner(record.claims(nil, hashKey(key)), &found[i]) != nil {
			found[i] = held{}
		}
	}
	return exported(found), nil
}

func exported(found []held) []pipeline.Held {
	all := make([]pipeline.Held, len(found))
	for i, h := range found {
		all[i] = pipeline.Held{Type: h.valueType, Value: h.value}
	}
	return all
}
