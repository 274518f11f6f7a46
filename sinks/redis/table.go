package redis

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A table holds entries by key, in 16 bytes each. Its memory is outside Go's heap,
// where it would let as much garbage again pile up between collections.
type table struct {
	// A word is a key's hash, its segment's number from 1, and the flags. Zero is a free slot.
	words    []atomic.Uint64
	seals    [][sealBytes]byte
	pins     map[int]pin
	segments []*segment
	// vacancies is how many more entries fit.
	vacancies int
	drift     drift
	memory    []byte
}

const (
	visited     = 1 << iota // the load has decided the entry's key
	current                 // and the entry is still true
	flagBits    = 2
	maxSegments = 1<<(16-flagBits) - 1
)

func newTable(entries int, drift drift) (*table, error) {
	slots := entries + entries/7 + 1
	memory, err := unix.Mmap(-1, 0, slots*(8+sealBytes), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("finding memory for a record of %d entries: %w", entries, err)
	}
	return &table{
		words: unsafe.Slice((*atomic.Uint64)(unsafe.Pointer(&memory[0])), slots),
		seals: unsafe.Slice((*[sealBytes]byte)(memory[8*slots:]), slots),
		pins:  map[int]pin{}, vacancies: entries, drift: drift, memory: memory,
	}, nil
}

func (t *table) close() { _ = unix.Munmap(t.memory) }

func (t *table) addSegment(s *segment) {
	t.segments = append(t.segments, s)
	s.number = len(t.segments)
}

func (t *table) firstSlot(key keyHash) int {
	slot, _ := bits.Mul64(uint64(key)<<16, uint64(len(t.words)))
	return int(slot)
}

func (t *table) nextSlot(slot int) int {
	if slot+1 == len(t.words) {
		return 0
	}
	return slot + 1
}

// add needs a vacancy, and no reader.
func (t *table) add(s *segment, e *entry) {
	slot := t.firstSlot(e.key)
	for t.words[slot].Load() != 0 {
		slot = t.nextSlot(slot)
	}
	t.words[slot].Store(uint64(e.key)<<16 | uint64(s.number)<<flagBits)
	binary.LittleEndian.PutUint32(t.seals[slot][:], uint32(e.seal))
	binary.LittleEndian.PutUint16(t.seals[slot][4:], uint16(e.seal>>32))
	if s.kind == pinnedKind {
		t.pins[slot] = e.pin
	}
	t.vacancies--
}

func (t *table) appendClaims(claims []claim, key keyHash) []claim {
	for slot := t.firstSlot(key); ; slot = t.nextSlot(slot) {
		word := t.words[slot].Load()
		if word == 0 {
			return claims
		}
		if keyHash(word>>16) == key {
			claims = append(claims, t.claimAt(slot))
		}
	}
}

// all yields every entry.
func (t *table) all(yield func(claim) bool) {
	for slot := range t.words {
		if t.words[slot].Load() != 0 && !yield(t.claimAt(slot)) {
			return
		}
	}
}

func (t *table) claimAt(slot int) claim {
	return claim{segment: t.segments[uint16(t.words[slot].Load())>>flagBits-1], table: t, slot: slot}
}
