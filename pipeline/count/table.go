package count

import (
	"iter"
	"slices"
	"sync"

	"github.com/axiomhq/hyperloglog"
)

const (
	// minSlots holds a whole batch within the load limit.
	minSlots = 4 * batchTerms
	// A table grows when more than loadEighths of 8 slots would be taken.
	loadEighths     = 5
	sketchPrecision = 10
)

// A table counts the terms of one partition, by open addressing. A slot is 32 bits of the
// term's hash (its tag) above the index of its record, so growing never reads a record.
type table struct {
	mu      sync.Mutex
	region  *region
	slots   extent
	records int
	// blocks hold the records. The last is still being filled, and has room up to blockEnd.
	blocks   []extent
	blockEnd int
	// outgrown are old slot arrays, which become blocks.
	outgrown []extent
	// sketch outlives a spill, so it knows the partition's terms on disk too.
	sketch *hyperloglog.Sketch
	// touched keeps the compiler from dropping the loads that warm the cache.
	touched uint64
}

// empty forgets every record. The region has been reset.
func (t *table) empty(slots int) {
	t.slots = t.region.take(max(slots, minSlots))
	clear(t.region.at(t.slots))
	t.records, t.outgrown = 0, nil
	t.blocks, t.blockEnd = append(t.blocks[:0], extent{}), 0
}

func home(tag uint32, slots []uint64) int { return int(uint64(tag) * uint64(len(slots)) >> 32) }

// add counts a batch. It counts nothing and reports false when memory is full.
func (t *table) add(b *batch) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.makeRoom(b.terms) {
		return false
	}
	before := t.records
	t.warm(b)
	t.insert(b)
	t.region.records.Add(int64(t.records - before))
	return true
}

// warm loads the slots and records that a batch will need. The loads do not
// depend on each other, so the processor waits for many cache misses at once.
func (t *table) warm(b *batch) {
	words, slots := t.region.words, t.region.at(t.slots)
	var found [batchTerms]uint64
	probes := b.probes[:b.terms]
	for i, p := range probes {
		found[i] = slots[home(p.tag, slots)]
	}
	var sum uint64
	for _, slot := range found[:len(probes)] {
		at := int(uint32(slot))
		sum += words[at] + words[at+shortWords]
	}
	t.touched = sum
}

func (t *table) insert(b *batch) {
	words, slots := t.region.words, t.region.at(t.slots)
	for _, p := range b.probes[:b.terms] {
		record := b.words[p.at:]
		for i := home(p.tag, slots); ; i++ {
			if i == len(slots) {
				i = 0
			}
			slot := slots[i]
			if slot == 0 {
				slots[i] = uint64(p.tag)<<32 | uint64(t.store(record))
				t.sketch.InsertHash(fold(uint64(p.tag)*goldenRatio, goldenRatio))
				break
			}
			if uint32(slot>>32) != p.tag {
				continue
			}
			held := words[uint32(slot):]
			length := lengthOf(record[0])
			if length <= shortBytes {
				x, y, mask := (*[1 + shortWords]uint64)(held), (*[1 + shortWords]uint64)(record), &shortMasks[length]
				if (x[0]^y[0])&MaxTermBytes|(x[1]^y[1])&mask[0]|(x[2]^y[2])&mask[1]|(x[3]^y[3])&mask[2]|(x[4]^y[4])&mask[3] != 0 {
					continue
				}
			} else if string(termOf(held)) != string(termOf(record)) {
				continue
			}
			held[0] += record[0] &^ MaxTermBytes
			break
		}
	}
}

// store copies a new record into the table, and returns its index.
func (t *table) store(record []uint64) int {
	size := wordsOf(record[0])
	block := &t.blocks[len(t.blocks)-1]
	if block.end+max(size, 1+shortWords) > t.blockEnd {
		block = t.openBlock(size)
	}
	at := block.end
	if size <= 1+shortWords {
		*(*[1 + shortWords]uint64)(t.region.words[at:]) = [1 + shortWords]uint64(record)
	} else {
		copy(t.region.words[at:], record[:size])
	}
	block.end += size
	t.records++
	return at
}

func (t *table) openBlock(atLeast int) *extent {
	var room extent
	if i := slices.IndexFunc(t.outgrown, func(e extent) bool { return e.end-e.start >= atLeast }); i >= 0 {
		room = t.outgrown[i]
		t.outgrown = slices.Delete(t.outgrown, i, i+1)
	} else {
		const maxBlockWords = 16 << 10
		room = t.region.take(max(atLeast, int(min(t.region.limit/partitions/8, maxBlockWords))))
	}
	t.blocks, t.blockEnd = append(t.blocks, extent{start: room.start, end: room.start}), room.end
	return &t.blocks[len(t.blocks)-1]
}

func (t *table) makeRoom(terms int) bool {
	old := t.region.at(t.slots)
	if (t.records+terms)*8 <= len(old)*loadEighths {
		return t.region.fits(t.region.used.Load())
	}
	larger, ok := t.region.takeIfRoom(2 * len(old))
	if !ok {
		return false
	}
	slots := t.region.at(larger)
	clear(slots)
	// Gathering the taken slots first spares the next loop a branch that cannot be predicted.
	taken := 0
	for _, slot := range old {
		old[taken] = slot
		if slot != 0 {
			taken++
		}
	}
	for _, slot := range old[:taken] {
		i := home(uint32(slot>>32), slots)
		for slots[i] != 0 {
			if i++; i == len(slots) {
				i = 0
			}
		}
		slots[i] = slot
	}
	t.slots, t.outgrown = larger, append(t.outgrown, t.slots)
	return true
}

// all yields the index and the header of each record.
func (t *table) all() iter.Seq2[int, uint64] {
	return func(yield func(int, uint64) bool) {
		words := t.region.words
		for _, block := range t.blocks {
			for at := block.start; at < block.end; at += wordsOf(words[at]) {
				if !yield(at, words[at]) {
					return
				}
			}
		}
	}
}
