// Package savedcounts holds what the writer and the reader of `hotstat count` files agree on.
package savedcounts

import (
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"preheat/pipeline"
	"preheat/pipeline/normalize"
)

// The columns beside those of the term's parts.
const (
	DayColumn   = "day"
	CountColumn = "count"
)

// MarkKey is in the footer of saved counts. Its value is the Mark of the steps that their terms have been through.
const MarkKey = "preheat.counts.normalize"

// Mark names normalisation steps.
func Mark(steps []normalize.Step) string {
	names := make([]string, len(steps))
	for i, step := range steps {
		names[i] = string(step)
	}
	return "[" + strings.Join(names, ", ") + "]"
}

// StepsLeft returns the steps that terms saved under mark have yet to go through: all of them, unless the mark names their beginning.
func StepsLeft(mark string, steps []normalize.Step) []normalize.Step {
	for last := range slices.Backward(steps) {
		if mark == Mark(steps[:last+1]) {
			return steps[last+1:]
		}
	}
	return steps
}

const dayBytes = 4

// AppendDay appends what stands before a term while it is counted by day. The day is that of the date in its own zone.
func AppendDay(dst []byte, date time.Time) []byte {
	const secondsInDay = 24 * 60 * 60
	year, month, day := date.Date()
	return binary.BigEndian.AppendUint32(dst, uint32(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix()/secondsInDay))
}

// CutDay undoes AppendDay, and gives the day as Parquet does: counted from 1970.
func CutDay(dated pipeline.Term) (day int32, term pipeline.Term) {
	return int32(binary.BigEndian.Uint32([]byte(dated[:dayBytes]))), dated[dayBytes:]
}
