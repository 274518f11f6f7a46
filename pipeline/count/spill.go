package count

import (
	"cmp"
	"context"
	"sync/atomic"
)

// A spill holds, for each partition, the partial counts that memory had no room for.
type spill [partitions]struct {
	file    *tempFile
	records int64
	// distinct is an estimate.
	distinct int64
}

func (s *spill) close() {
	if s != nil {
		for i := range s {
			s[i].file.close()
		}
	}
}

// spillTables writes every table out. No batch may be under way.
func (c *Counter) spillTables() error {
	c.spills++
	if c.spill == nil {
		c.spill = &spill{}
	}
	return c.inParallel(partitions, func(i int) (err error) {
		t, part := &c.tables[i], &c.spill[i]
		if part.file == nil {
			if part.file, err = newTempFile(c.options.TempDir); err != nil {
				return err
			}
		}
		part.records += int64(t.records)
		const blocksInSection = 16 // so that several workers can share a partition
		for n, block := range t.blocks {
			if n%blocksInSection == 0 {
				part.file.startSection()
			}
			if err := part.file.write(c.region.at(block)); err != nil {
				return err
			}
		}
		return nil
	})
}

// finishSpill moves the rest of a count that has spilled to disk. The caller closes what it returns.
func (c *Counter) finishSpill() (*spill, error) {
	if err := c.spillTables(); err != nil {
		return nil, err
	}
	spilled := c.spill
	c.spill = nil
	for i := range spilled {
		spilled[i].distinct = min(c.tables[i].estimate(), spilled[i].records)
	}
	return spilled, nil
}

// recount sums a spill, some partitions at a time. At each call of visit
// the tables hold the final counts of terms that no other call sees.
func (c *Counter) recount(ctx context.Context, spilled *spill, visit func() error) error {
	for from := 0; from < partitions; {
		to, distinct := c.groupThatFits(spilled, from)
		c.restart(distinct)
		if err := c.feedFrom(ctx, spilled, from, to); err != nil {
			return err
		}
		if err := c.visitGroup(ctx, visit); err != nil {
			return err
		}
		from = to
	}
	return nil
}

func (c *Counter) visitGroup(ctx context.Context, visit func() error) error {
	if c.spill == nil {
		return visit()
	}
	again, err := c.finishSpill()
	if err != nil {
		return err
	}
	defer again.close()
	return c.recount(ctx, again, visit)
}

// groupThatFits takes at least one partition, and never all, so that each round of recounting has less to do.
func (c *Counter) groupThatFits(spilled *spill, from int) (to int, distinct int64) {
	const cacheWords = 32 << 20 / wordBytes // A group that stays in the processor's cache is summed much faster.
	var words int64
	for to = from; to < min(from+partitions/2, partitions); to++ {
		part := spilled[to]
		words += part.distinct * (part.file.size/wordBytes/max(part.records, 1) + 1 + slotsPerTerm + itemWords)
		if to > from && words > min(c.region.limit/2, cacheWords) {
			break
		}
		distinct += part.distinct
	}
	return to, distinct
}

func (c *Counter) feedFrom(ctx context.Context, spilled *spill, from, to int) error {
	var readers []recordReader
	for _, part := range spilled[from:to] {
		for _, s := range part.file.sections {
			readers = append(readers, recordReader{from: part.file, left: s})
		}
	}
	var next atomic.Int64
	return c.inParallel(c.options.Workers, func(int) error {
		feeder, buffer := c.Feeder(), make([]uint64, readerWords)
		for i := next.Add(1) - 1; i < int64(len(readers)); i = next.Add(1) - 1 {
			reader := readers[i]
			reader.buffer = buffer
			for record := reader.next(); record != nil; record = reader.next() {
				feeder.Add(termOf(record[:cap(record)]), requestsOf(record[0]))
			}
			if err := cmp.Or(reader.err, feeder.Err(), ctx.Err()); err != nil {
				return err
			}
		}
		return feeder.Flush()
	})
}
