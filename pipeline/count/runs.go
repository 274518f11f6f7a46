package count

import (
	"bytes"
	"cmp"
	"container/heap"
	"io"
)

func (c *Counter) writeRun(items []item) error {
	c.runs.startSection()
	buffer := make([]uint64, 0, 2*readerWords)
	for i, it := range items {
		if i%batchTerms == 0 {
			c.warmItems(items[i:])
		}
		record := c.region.words[it.at:]
		if buffer = append(buffer, record[:wordsOf(record[0])]...); len(buffer) >= readerWords {
			if err := c.runs.write(buffer); err != nil {
				return err
			}
			buffer = buffer[:0]
		}
	}
	return c.runs.write(buffer)
}

// mergeRuns returns a function that gives the records of all runs in rank order, with buffers of so many words in all.
func mergeRuns(runs *tempFile, words int64) func() ([]uint64, error) {
	var open runHeap
	var failure error
	bufferWords := min(max(words/int64(len(runs.sections)), 64), readerWords)
	for _, s := range runs.sections {
		r := &run{recordReader: recordReader{from: runs, left: s, buffer: make([]uint64, bufferWords)}}
		if r.advance() {
			open = append(open, r)
		}
		failure = cmp.Or(failure, r.err)
	}
	heap.Init(&open)
	started := false
	return func() ([]uint64, error) {
		if started && open[0].advance() {
			heap.Fix(&open, 0)
		} else if started {
			failure = heap.Pop(&open).(*run).err
		}
		started = true
		if failure != nil || len(open) == 0 {
			return nil, cmp.Or(failure, runs.explain(io.ErrUnexpectedEOF))
		}
		return open[0].record, nil
	}
}

type run struct {
	recordReader
	record []uint64
}

func (r *run) advance() bool {
	r.record = r.next()
	return r.record != nil
}

type runHeap []*run

func (h runHeap) Len() int      { return len(h) }
func (h runHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *runHeap) Push(r any)   { *h = append(*h, r.(*run)) }

func (h runHeap) Less(i, j int) bool {
	a, b := h[i].record, h[j].record
	if requestsOf(a[0]) != requestsOf(b[0]) {
		return requestsOf(a[0]) > requestsOf(b[0])
	}
	return bytes.Compare(termOf(a), termOf(b)) < 0
}

func (h *runHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
