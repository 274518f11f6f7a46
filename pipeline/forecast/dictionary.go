package forecast

import (
	"hash/maphash"

	"preheat/pipeline"
)

// A termID numbers a distinct term, so that a request costs four bytes and a look-up is an index.
type termID = int32

// A dictionary numbers terms from 0. Unlike a map of millions of strings, it holds no pointer for the collector to follow.
type dictionary struct {
	seed maphash.Seed
	// cells is probed linearly, and is at most half full.
	cells []cell
	// Term i is text[starts[i]:starts[i+1]].
	text   []byte
	starts []int
	// touched keeps the compiler from dropping the loads that warm the cache.
	touched int
}

// A cell with a number of 0 is free. Otherwise that is the term's id plus one.
type cell struct {
	hash   uint32
	number termID
}

func newDictionary() *dictionary {
	return &dictionary{seed: maphash.MakeSeed(), cells: make([]cell, 16), starts: []int{0}}
}

func (d *dictionary) size() int { return len(d.starts) - 1 }

func (d *dictionary) bytes(id termID) []byte { return d.text[d.starts[id]:d.starts[id+1]] }

func (d *dictionary) hash(term []byte) uint32 { return uint32(maphash.Bytes(d.seed, term)) }

// warmedTerms is how many look-ups to warm at once.
const warmedTerms = 256

// warm loads what a look-up of each hash will read, a step at a time for all of them, so that the processor waits for many cache misses at once.
func (d *dictionary) warm(hashes []uint32) {
	mask, sum := uint32(len(d.cells)-1), 0
	for _, hash := range hashes {
		sum += int(d.cells[hash&mask].number)
	}
	for _, hash := range hashes {
		sum += d.starts[max(d.cells[hash&mask].number-1, 0)]
	}
	if len(d.text) > 0 {
		for _, hash := range hashes {
			sum += int(d.text[min(d.starts[max(d.cells[hash&mask].number-1, 0)], len(d.text)-1)])
		}
	}
	d.touched = sum
}

// probe returns the term's cell, or the free one where it belongs.
func (d *dictionary) probe(term []byte, hash uint32) *cell {
	for i, mask := hash, uint32(len(d.cells)-1); ; i++ {
		if at := &d.cells[i&mask]; at.number == 0 || at.hash == hash && string(d.bytes(at.number-1)) == string(term) {
			return at
		}
	}
}

// unknownTerm is the id of a term that has not been interned.
const unknownTerm termID = -1

// findAll returns the id of each item's term.
func findAll[T any](d *dictionary, items []T, termOf func(*T) pipeline.Term) []termID {
	ids, hashes := make([]termID, len(items)), make([]uint32, len(items))
	for i := range items {
		hashes[i] = uint32(maphash.String(d.seed, string(termOf(&items[i]))))
	}
	for i := range items {
		if i%warmedTerms == 0 {
			d.warm(hashes[i:min(i+warmedTerms, len(hashes))])
		}
		ids[i] = d.probe([]byte(termOf(&items[i])), hashes[i]).number - 1
	}
	return ids
}

func (d *dictionary) intern(term []byte, hash uint32) (id termID, added bool) {
	at := d.probe(term, hash)
	if at.number != 0 {
		return at.number - 1, false
	}
	d.text = append(d.text, term...)
	d.starts = append(d.starts, len(d.text))
	if *at = (cell{hash: hash, number: termID(d.size())}); 2*d.size() > len(d.cells) {
		d.grow()
	}
	return termID(d.size() - 1), true
}

func (d *dictionary) grow() {
	cells := make([]cell, 2*len(d.cells))
	mask := uint32(len(cells) - 1)
	for _, c := range d.cells {
		if c.number == 0 {
			continue
		}
		i := c.hash
		for cells[i&mask].number != 0 {
			i++
		}
		cells[i&mask] = c
	}
	d.cells = cells
}
