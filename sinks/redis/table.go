package redis

import (
	"fmt"
	"math/bits"
	"slices"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A table holds entries by key, in 12 bytes each. They lie in buckets by the top bits of the key's hash, so a slot
// needs only the low 32. The slots are outside Go's heap, where they would let as much garbage again pile up.
type table struct {
	// starts holds each bucket's first slot, and then the number of slots.
	starts []uint32
	// shift turns a key's hash into its bucket.
	shift   int
	lowKeys []uint32
	// A word is a seal, its segment's number from 1, and the flags. Zero is an empty slot.
	words    []uint64
	pins     map[int]pin
	segments []*segment
	drift    drift
	memory   []byte
}

const (
	visited     = 1 << iota // the load has decided the entry's key
	current                 // and the entry is still true
	flagBits    = 2
	maxSegments = 1<<(16-flagBits) - 1
)

// newTable calls read twice for each segment: to count its entries, and to place them.
func newTable(segments []*segment, drift drift, read func(s *segment, add func([]entry)) error) (*table, error) {
	const slotsPerBucket = 16
	t := &table{segments: segments, drift: drift, pins: map[int]pin{}}
	expected := 0
	for i, s := range segments {
		s.number, expected = i+1, expected+s.entries
	}
	t.shift = min(8*keyHashBytes-bits.Len(uint(expected/slotsPerBucket)), 32)
	t.starts = make([]uint32, 1<<(8*keyHashBytes-t.shift)+1)
	for _, s := range segments {
		if err := read(s, t.count); err != nil {
			return nil, err
		}
	}
	if err := t.allocate(); err != nil {
		return nil, err
	}
	next := slices.Clone(t.starts)
	for _, s := range segments {
		if err := read(s, func(entries []entry) { t.place(s, entries, next) }); err != nil {
			t.close()
			return nil, err
		}
	}
	return t, nil
}

func (t *table) count(entries []entry) {
	for i := range entries {
		t.starts[entries[i].key>>t.shift+1]++
	}
}

// allocate turns the counts in starts into places.
func (t *table) allocate() (err error) {
	for i := 1; i < len(t.starts); i++ {
		t.starts[i] += t.starts[i-1]
	}
	slots := max(int(t.starts[len(t.starts)-1]), 1)
	if t.memory, err = unix.Mmap(-1, 0, slots*(8+4), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON); err != nil {
		return fmt.Errorf("finding memory for a record of %d entries: %w", slots, err)
	}
	t.words = unsafe.Slice((*uint64)(unsafe.Pointer(&t.memory[0])), slots)
	t.lowKeys = unsafe.Slice((*uint32)(unsafe.Pointer(&t.memory[8*slots])), slots)
	return nil
}

func (t *table) close() { _ = unix.Munmap(t.memory) }

// place takes each bucket's next free slot. Its loops are short, so that the processor overlaps their cache misses.
func (t *table) place(s *segment, entries []entry, next []uint32) {
	slots := make([]uint32, len(entries))
	for i := range entries {
		bucket := entries[i].key >> t.shift
		if slots[i] = next[bucket]; slots[i] == t.starts[bucket+1] {
			// The segment has changed since it was counted.
			s.damaged, slots = true, slots[:i]
			break
		}
		next[bucket]++
	}
	tag := uint64(s.number) << flagBits
	for i, slot := range slots {
		t.lowKeys[slot], t.words[slot] = uint32(entries[i].key), uint64(entries[i].seal)<<16|tag
	}
	if s.kind == pinnedKind {
		for i, slot := range slots {
			t.pins[int(slot)] = entries[i].pin
		}
	}
}

// word is safe while lanes set flags.
func (t *table) word(slot int) uint64 { return atomic.LoadUint64(&t.words[slot]) }

func (t *table) bucket(key keyHash) (first, end int) {
	return int(t.starts[key>>t.shift]), int(t.starts[key>>t.shift+1])
}

func (t *table) appendClaims(claims []claim, key keyHash) []claim {
	for slot, end := t.bucket(key); slot < end; slot++ {
		if t.lowKeys[slot] == uint32(key) && t.word(slot) != 0 {
			claims = append(claims, t.claimAt(slot, key))
		}
	}
	return claims
}

// all yields every entry.
func (t *table) all(yield func(claim) bool) {
	for bucket := range len(t.starts) - 1 {
		top := keyHash(bucket) << t.shift
		for slot, end := t.bucket(top); slot < end; slot++ {
			if t.word(slot) != 0 && !yield(t.claimAt(slot, top|keyHash(t.lowKeys[slot]))) {
				return
			}
		}
	}
}

func (t *table) claimAt(slot int, key keyHash) claim {
	return claim{segment: t.segments[uint16(t.word(slot))>>flagBits-1], table: t, slot: slot, key: key}
}
