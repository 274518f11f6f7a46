package redis

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
)

// A keyHash stands for a key in the record. It has 48 bits.
type keyHash uint64

func hashKey(key string) keyHash { return keyHash(xxh3.HashString(key) >> 16) }

// A seal is 48 bits of a value's hash, XOR the low 32 bits of its expiry. Given the value, it gives the expiry back.
type seal uint64

func sealOf(valueHash uint64, expiry int64) seal { return seal(valueHash>>16 ^ uint64(uint32(expiry))) }

// A kind says what the entries of a segment mean.
type kind string

const (
	valueKind  kind = "values" // a load wrote this value with this expiry
	pinnedKind kind = "pinned" // the same, with what it takes to unpin the key
	noRowsKind kind = "norows" // the key's term had no rows
)

// An entry is one fact in the record.
type entry struct {
	key  keyHash
	seal seal
	pin  pin
}

// A pin belongs to an entry of the pinned kind.
type pin struct {
	key        string
	unpinnedAt int64
}

const (
	keyHashBytes = 6
	sealBytes    = 6
	entryBytes   = keyHashBytes + sealBytes
	pinHeadBytes = 8 + 4
)

func (e *entry) appendTo(block []byte, k kind) []byte {
	block = binary.LittleEndian.AppendUint64(block, uint64(e.key)|uint64(e.seal)<<48)
	block = binary.LittleEndian.AppendUint32(block, uint32(e.seal>>16))
	if k == pinnedKind {
		block = binary.LittleEndian.AppendUint64(block, uint64(e.pin.unpinnedAt))
		block = binary.LittleEndian.AppendUint32(block, uint32(len(e.pin.key)))
		block = append(block, e.pin.key...)
	}
	return block
}

// appendEntries reverses appendTo, for a whole block.
func appendEntries(entries []entry, block []byte, k kind) []entry {
	for len(block) >= entryBytes {
		entries = append(entries, entry{})
		e := &entries[len(entries)-1]
		e.key = keyHash(binary.LittleEndian.Uint64(block) & (1<<48 - 1))
		e.seal = seal(binary.LittleEndian.Uint64(block[entryBytes-8:]) >> 16)
		if block = block[entryBytes:]; k != pinnedKind {
			continue
		}
		end := pinHeadBytes
		if len(block) >= end {
			end += int(binary.LittleEndian.Uint32(block[8:]))
		}
		if len(block) < end {
			return entries[:len(entries)-1]
		}
		e.pin = pin{unpinnedAt: int64(binary.LittleEndian.Uint64(block)), key: string(block[pinHeadBytes:end])}
		block = block[end:]
	}
	return entries
}

// A class is what the entries of one segment share.
type class struct {
	// generation is in Unix microseconds.
	generation int64
	kind       kind
	// until is when the segment expires, in Unix milliseconds: not before any of its values.
	until int64
}

// classOf rounds a lifetime up by at most a minute or a quarter, so that a load needs few segments.
func classOf(generation int64, k kind, expiry int64) class {
	const minute = int64(time.Minute / time.Millisecond)
	start := generation / 1000
	minutes := max(expiry-start, 0) / minute
	step := int64(1) << max(bits.Len64(uint64(minutes))-3, 0)
	return class{generation: generation, kind: k, until: start + (minutes/step+1)*step*minute}
}

// segmentName names the segment that one load writes.
func (c class) segmentName(loadID string) string {
	return fmt.Sprintf("%s:%d:%d:%s", c.kind, c.generation, c.until, loadID)
}

// parseSegmentName fails for a kind that it does not know, so that such a segment is left alone.
func parseSegmentName(name string) (c class, ok bool) {
	_, err := fmt.Sscan(strings.ReplaceAll(name, ":", " "), &c.kind, &c.generation, &c.until)
	return c, err == nil && (c.kind == valueKind || c.kind == pinnedKind || c.kind == noRowsKind)
}

// A notes gathers entries to be added to the record.
type notes []*block

type block struct {
	class
	entries int
	bytes   []byte
}

func (n *notes) add(c class, e entry) {
	var to *block
	for _, b := range *n {
		if b.class == c {
			to = b
		}
	}
	if to == nil {
		to = &block{class: c}
		*n = append(*n, to)
	}
	to.entries++
	to.bytes = e.appendTo(to.bytes, c.kind)
}
