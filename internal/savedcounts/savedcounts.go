// Package savedcounts holds what the writer and the reader of `hotstat count` files agree on.
package savedcounts

import (
	"encoding/binary"
	"time"

	"preheat/pipeline"
)

// The columns beside those of the term's parts.
const (
	DayColumn   = "day"
	CountColumn = "count"
)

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
