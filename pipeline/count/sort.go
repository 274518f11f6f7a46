package count

import (
	"encoding/binary"
	"math/bits"

	"golang.org/x/sync/errgroup"
)

// An item stands for a record while it is sorted. The order is by a string of digits, of which the item
// holds one at a time: first the requests, inverted, and then the term in pieces of digitBytes.
type item struct {
	digit uint64
	at    uint32
}

const (
	itemWords = 2
	// digitBytes leaves a digit one byte to say where the term ends, which tells "a" from "a\x00".
	digitBytes = 7

	maxInsertionSort = 24
	minParallelSort  = 4096
)

type sorter struct {
	words   []uint64
	helpers errgroup.Group
}

// sortItems puts the first limit of items in place, by radix. Their terms are distinct.
func sortItems(words []uint64, items []item, limit, workers int) {
	s := &sorter{words: words}
	s.helpers.SetLimit(workers)
	s.start(items, 0, limit)
	_ = s.helpers.Wait()
}

// start sorts on another goroutine if that is worth it and one is free.
func (s *sorter) start(items []item, offset, limit int) {
	if len(items) < minParallelSort || !s.helpers.TryGo(func() error {
		s.sort(items, offset, limit)
		return nil
	}) {
		s.sort(items, offset, limit)
	}
}

// sort orders items that agree in all earlier digits. The next digit starts at offset in their terms.
func (s *sorter) sort(items []item, offset, limit int) {
	if len(items) < 2 {
		return
	}
	differing := differingBits(items)
	for ; differing == 0; offset += digitBytes {
		s.loadDigits(items, offset)
		differing = differingBits(items)
	}
	if len(items) <= maxInsertionSort {
		s.sortFew(items, offset)
		return
	}
	var ends [256]int
	distribute(items, uint(max(bits.Len64(differing)-8, 0)), &ends)
	start := 0
	for _, end := range ends {
		if end-start > 1 && start < limit {
			s.start(items[start:end], offset, limit-start)
		}
		start = end
	}
}

func differingBits(items []item) (differing uint64) {
	for _, it := range items {
		differing |= it.digit ^ items[0].digit
	}
	return differing
}

func (s *sorter) loadDigits(items []item, offset int) {
	memory := bytesOf(s.words)
	for i := range items {
		at := int(items[i].at)
		left := min(lengthOf(s.words[at])-offset, digitBytes+1)
		text := binary.BigEndian.Uint64(memory[(at+1)*wordBytes+offset:])
		items[i].digit = text&^(^uint64(0)>>(8*uint(min(left, digitBytes)))) | uint64(left)
	}
}

// distribute groups items by the byte of their digit at shift, and sets where each group ends.
func distribute(items []item, shift uint, ends *[256]int) {
	shift &= 63
	for _, it := range items {
		ends[byte(it.digit>>shift)]++
	}
	var next [256]int
	total := 0
	for group, size := range ends {
		next[group] = total
		total += size
		ends[group] = total
	}
	// Each swap puts one item in its place. Sweeping, rather than following
	// a chain of displaced items, keeps the swaps independent of each other.
	for unplaced := true; unplaced; {
		unplaced = false
		for group, end := range ends {
			for i := next[group]; i < end; i++ {
				to := &next[byte(items[i].digit>>shift)]
				items[i], items[*to] = items[*to], items[i]
				*to++
			}
			unplaced = unplaced || next[group] < end
		}
	}
}

func (s *sorter) sortFew(items []item, offset int) {
	for i := 1; i < len(items); i++ {
		it, j := items[i], i
		for ; j > 0 && items[j-1].digit > it.digit; j-- {
			items[j] = items[j-1]
		}
		items[j] = it
	}
	for start, end := 0, 1; start < len(items); start, end = end, end+1 {
		for end < len(items) && items[end].digit == items[start].digit {
			end++
		}
		if end-start > 1 {
			s.sort(items[start:end], offset, end-start)
		}
	}
}
