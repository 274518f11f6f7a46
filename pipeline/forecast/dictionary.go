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

// probe returns the term's cell, or the free one where it belongs.
func (d *dictionary) probe(term []byte) (at *cell, hash uint32) {
	hash = uint32(maphash.Bytes(d.seed, term))
	for i, mask := hash, uint32(len(d.cells)-1); ; i++ {
		if at = &d.cells[i&mask]; at.number == 0 || at.hash == hash && string(d.bytes(at.number-1)) == string(term) {
			return at, hash
		}
	}
}

func (d *dictionary) find(term pipeline.Term) (id termID, known bool) {
	at, _ := d.probe([]byte(term))
	return at.number - 1, at.number != 0
}

func (d *dictionary) intern(term []byte) (id termID, added bool) {
	at, hash := d.probe(term)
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
